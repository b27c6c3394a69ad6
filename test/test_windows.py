"""The calibration and viewer windows on a real X server, worked with xdotool and read from screenshots."""

import subprocess

import cv2
import mss
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: install the `ros` extra")

from ambient_gaze import sample
from ambient_gaze.drawing import pen
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.ros.wire import messages, topics

TO_SCREEN = 1.5  # the sample's screen has 1920x1080 pixels and the desktop 1280x720, as under 150% scaling
PLAYING = ("--source", sample.VIDEO, "--camera-info", sample.CAMERA_INFO, "--loop", "--rate", 0.5)


def xdotool(*words):
    return subprocess.run(["xdotool", *map(str, words)], check=True, capture_output=True, text=True).stdout


def press(key):
    """With no window manager, nothing gives a new window the focus. There may be no window just now."""
    subprocess.run(["xdotool", "search", "--name", "^ambient_gaze", "windowfocus"], capture_output=True, check=False)
    xdotool("key", key)


def pixels_of(colour):
    """Where on the desktop this colour is, as (x, y)."""
    with mss.MSS() as desktop:
        picture = np.asarray(desktop.grab(desktop.monitors[0]))
    found = cv2.findNonZero(cv2.inRange(picture, (*colour, 0), (*colour, 255)))
    return np.empty((0, 2)) if found is None else found.reshape(-1, 2)


def wait_for(ros, condition):
    return ros.until(lambda: ros.spin(0.2) or condition())


def press_space_until(ros, condition):
    wait_for(ros, lambda: condition() or press("space"))


def test_the_game_teaches_where_was_clicked_then_tests_and_saves(virtual_display, ros, tmp_path, monkeypatch):
    monkeypatch.setenv("QT_SCALE_FACTOR", "2")
    clicks, profile = ros.collect(topics.CLICK), tmp_path / "me.npz"
    game = ("--mode", "game", "--game-targets", 3, "--dot-time-s", 0.3, "--profile", profile)
    process = ros.command("calibrate", *PLAYING, "--screen", sample.SCREEN, *game)
    wait_for(ros, lambda: len(pixels_of(pen.GOOD)) > 2000)  # four green ticks
    press_space_until(ros, lambda: not len(pixels_of(pen.MUTED)) and 0 < len(pixels_of(pen.TARGET)) < 500)
    made_px = []

    def play():
        ros.spin(0.5)  # no two clicks are to make a double click
        if 0 < len(ring_px := pixels_of(pen.TARGET)) < 500 and len(clicks) < 3:
            made_px.append(ring_px.mean(0).round() + 8)
            xdotool("mousemove", *made_px[-1].astype(int), "click", 1)
        return len(clicks) == 3

    wait_for(ros, play)
    for click in clicks:
        assert np.abs(TO_SCREEN * np.array(made_px) - messages.point_from(click.point)[:2]).max(1).min() < 2
    press_space_until(ros, lambda: process.poll() is not None)
    assert process.returncode == 0 and "Traceback" not in process.log
    assert "new points. To use it" in process.log and f"--profile {profile}" in process.log
    assert read_profile(profile).labels_learned >= 1 and len(clicks) == 3


def test_a_dot_is_drawn_where_its_label_says_whatever_moves_or_zooms_the_window(virtual_display, ros, tmp_path):
    dots = ros.collect(topics.DOT)
    process = ros.command("calibrate", *PLAYING, "--dot-time-s", 4, "--profile", tmp_path / "me.npz")
    wait_for(ros, lambda: len(pixels_of(pen.GOOD)) > 2000)
    xdotool("search", "--name", "^ambient_gaze", "windowmove", 60, 60)  # as a window manager might
    wait_for(ros, lambda: (pixels_of(pen.BACKGROUND) == 0).all(1).any())
    xdotool("click", "--repeat", 3, 4)
    press_space_until(ros, lambda: not len(pixels_of(pen.MUTED)) and len(pixels_of(pen.TARGET)))
    drawn_px = pixels_of(pen.TARGET).mean(0)
    assert messages.point_from(ros.until(lambda: dots)[0].point)[:2] == pytest.approx(drawn_px, abs=1)
    press("Escape")
    assert process.wait(60) == 1 and "ended before its test" in process.log


def test_the_view_shows_the_gaze_and_its_clicks_teach_in_a_window_and_in_full_screen(virtual_display, ros):
    clicks = ros.collect(topics.CLICK)
    ros.command("run", *PLAYING, "--nodes", "camera")  # to the other process, this is a live camera
    process = ros.command("run", "--view", "--source", "none", "--screen", sample.SCREEN)
    wait_for(ros, lambda: (pixels_of(pen.GAZE)[:, 0] > 620).any())
    xdotool("search", "--name", "^ambient_gaze$", "windowmove", "--sync", 100, 50)
    ros.spin(0.5)
    wait_for(ros, lambda: clicks or xdotool("mousemove", 500, 300, "click", 1))  # until the probe is discovered
    press("f")
    wait_for(ros, lambda: (pixels_of(pen.BACKGROUND) == (1279, 0)).all(1).any())
    xdotool("mousemove", 1250, 20, "click", 1)
    ros.until(lambda: clicks[-1].point.y < 100)
    points_px = [messages.point_from(click.point)[:2] for click in (clicks[0], clicks[-1])]
    assert points_px == pytest.approx(TO_SCREEN * np.array([[500, 300], [1250, 20]]), abs=2)
    ros.status(
        "gaze_estimator", lambda status: any(v.key == "labels learned" and v.value != "0" for v in status.values)
    )
    press("q")
    assert process.wait(60) == 0 and "Traceback" not in process.log


@pytest.mark.parametrize(
    ("options", "cause"), [((), "needs a desktop"), (("--screen", "none"), "needs a screen")], ids=["display", "screen"]
)
def test_calibrating_without_a_screen_is_refused_in_one_line(options, cause):
    from click.testing import CliRunner

    from ambient_gaze.cli.calibrate import command

    assert cause in str(CliRunner().invoke(command, options).exception)
