"""`run`, `replay` and `demo`, as a user starts them."""

import pytest

pytest.importorskip("rclpy")

import re
import subprocess
import sys

import av
import cv2
import numpy as np
from live_chain import SAMPLE_OPTIONS, pictures

from ambient_gaze import sample
from ambient_gaze.files.recording import START_NS
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.ros.nodes.player import CLOCK
from ambient_gaze.ros.wire import messages, topics
from ambient_gaze.sample.lesson import is_demo_video

PX_PER_DEG = np.radians(0.63) / read_screen(sample.SCREEN).pixel_m[0]  # at the sample's distance


def ambient_gaze(*arguments):
    subprocess.run([sys.executable, "-m", "ambient_gaze.cli.main", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    for frame, image in enumerate(pictures()):
        cv2.imwrite(str(folder / f"{frame}.jpg"), image)
    return folder


@pytest.fixture(scope="module")
def bag(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "session"
    ambient_gaze("record", clip, "--out", path, *SAMPLE_OPTIONS)
    return path


def test_two_instances_run_side_by_side_and_save_when_their_file_ends(ros, clip, tmp_path):
    points = {side: ros.collect(topics.GAZE_POINT, side) for side in ("left", "right")}
    common = ("run", "--source", clip, "--every-frame", "--screen", sample.SCREEN)
    left = ros.command(*common, "--namespace", "left", "--profile", tmp_path / "left", "--labels", sample.LABELS)
    right = ros.command(*common, "--namespace", "right", "--profile", tmp_path / "right")
    ros.until(lambda: left.poll() is not None and right.poll() is not None)
    assert (left.returncode, right.returncode) == (0, 0)
    assert all(80 < len(received) <= 120 for received in points.values())
    assert read_profile(tmp_path / "left").labels_learned >= 8
    assert read_profile(tmp_path / "right").labels_learned == 0
    assert read_profile(tmp_path / "right").face


def test_a_replayed_bag_agrees_with_offline_tracking(ros, bag, tmp_path):
    """The tolerance of docs/running.md: half the frames within 0.5°, and nine in ten within 1.5°."""
    ambient_gaze("track", bag, "--out", tmp_path / "offline.csv")
    offline = np.genfromtxt(tmp_path / "offline.csv", delimiter=",", names=True, usecols=("gaze_x", "gaze_y"))
    points, process = ros.collect(topics.GAZE_POINT), ros.command("replay", bag, "--start-paused")
    ros.status("gaze_estimator")
    assert not points
    assert ros.call("player/resume").success
    ros.until(lambda: process.poll() is not None)
    assert process.returncode == 0
    live = np.full((len(offline), 2), np.nan)
    for message in points:
        live[round((messages.stamp_of(message) - START_NS) * 30e-9)] = message.point.x, message.point.y
    gaps_deg = np.hypot(live[:, 0] - offline["gaze_x"], live[:, 1] - offline["gaze_y"]) / PX_PER_DEG
    assert np.isfinite(gaps_deg).sum() >= 0.97 * np.isfinite(offline["gaze_x"]).sum() > 100
    assert (np.nanpercentile(gaps_deg, [50, 90]) < [0.5, 1.5]).all(), np.nanpercentile(gaps_deg, [50, 90])


def test_replay_loops_through_a_jump_back_and_pauses_its_clock(ros, bag):
    points, ticks = ros.collect(topics.GAZE_POINT), ros.collect(CLOCK)
    process = ros.command("replay", bag, "--loop", "--rate", 50)

    def after_the_jump():
        jumps = np.flatnonzero(np.diff([messages.stamp_of(point) for point in points]) < 0)
        return len(points) - jumps[0] if len(jumps) else 0

    ros.until(lambda: after_the_jump() > 20)
    assert ros.call("player/pause").success
    ros.status("player", lambda status: ("paused", "True") in [(pair.key, pair.value) for pair in status.values])
    count = len(ticks)
    ros.spin(1)
    assert 120 < count <= len(ticks) <= count + 1
    assert ticks[0].clock.sec < ticks[100].clock.sec < 10
    assert ros.call("player/resume").success
    ros.until(lambda: len(ticks) > count + 5)
    assert process.interrupt() == 0
    assert "Traceback" not in process.log


def test_the_demo_learns_and_leaves_a_video(ros, tmp_path):
    process = ros.command("demo", "--out", tmp_path / "demo.mp4", "--rate", 4)
    assert process.wait(600) == 0
    errors_deg = [float(error) for error in re.findall(r"([\d.]+)°", process.log)]
    assert errors_deg[-1] < min(errors_deg[0], 2.6)
    with av.open(str(tmp_path / "demo.mp4")) as video:
        assert video.streams.video[0].frames > 730
    assert is_demo_video(tmp_path / "demo.mp4"), "so the next demo may replace it"


def test_run_shows_a_video_in_a_window_and_ends_with_it(virtual_display, ros):
    process = ros.command("run", "--source", sample.VIDEO, "--loop", "--rate", 0.2, "--view", *SAMPLE_OPTIONS)
    search = ["xdotool", "search", "--onlyvisible", "--name", "ambient_gaze"]
    window = ros.until(lambda: ros.spin(0.5) or subprocess.run(search, capture_output=True, text=True).stdout.split())[
        0
    ]
    subprocess.run(["xdotool", "windowfocus", "--sync", window, "key", "q"], check=True)
    assert process.wait(90) == 0


def test_a_bad_option_ends_run_with_one_line(ros):
    process = ros.command("run", "--source", "missing.mp4")
    assert process.wait(90) == 1
    assert process.log == "error: missing.mp4 does not exist\n"
