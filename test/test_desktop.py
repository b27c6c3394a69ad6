"""Monitors, desktop clicks and the window, on a real X server where one is needed."""

import queue
import subprocess

import numpy as np
import pytest
import screeninfo

from ambient_gaze.desktop.monitors import Monitor, find_monitor
from ambient_gaze.desktop.mouse import DesktopClicks
from ambient_gaze.desktop.window import Window
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.screen import Screen

LAYOUT = [
    screeninfo.Monitor(-1080, -420, 1080, 1920, 527, 296, "portrait", False),
    screeninfo.Monitor(0, 0, 1440, 900, 286, 179, "laptop", True),  # a 2880x1800 panel at 200%
    screeninfo.Monitor(1440, 0, 1920, 1080, 160, 90, "projector", False),
]


@pytest.fixture
def three_monitors(monkeypatch):
    monkeypatch.setattr(screeninfo, "get_monitors", lambda: LAYOUT)


def test_the_primary_monitor_is_the_default_and_others_go_by_name(three_monitors):
    assert find_monitor().screen() == Screen(1440, 900, 0.286, 0.179)
    assert find_monitor("portrait").screen() == Screen(1080, 1920, 0.296, 0.527)
    with pytest.raises(InputError, match=r"no monitor named 'HDMI-9'.*laptop \(1440x900\), portrait"):
        find_monitor("HDMI-9")


def test_a_size_that_is_only_an_aspect_ratio_is_not_believed(three_monitors, caplog):
    assert find_monitor("projector").screen().width_m == pytest.approx(0.531, abs=0.001)
    assert "does not report its size" in caplog.text


def test_points_map_onto_a_monitor_at_a_negative_origin(three_monitors):
    monitor = find_monitor("portrait")
    assert monitor.to_screen_px(np.array([-1000, -20]), monitor.screen()) == pytest.approx([80, 400])
    assert monitor.to_screen_px(np.array([0, 100]), monitor.screen()) is None


def test_points_on_a_scaled_desktop_map_to_a_screen_files_own_pixels(three_monitors):
    panel = Screen(2880, 1800, 0.286, 0.179)
    assert find_monitor().to_screen_px(np.array([100, 450]), panel) == pytest.approx([200, 900])


def test_the_monitor_is_read_from_a_real_server(virtual_display):
    monitor = find_monitor()
    assert (monitor.left_px, monitor.top_px, monitor.width_px, monitor.height_px) == (0, 0, 1280, 720)


def test_desktop_clicks_are_heard_but_not_keys_the_wheel_or_other_monitors(virtual_display):
    right_half, heard = Monitor("right", 640, 0, 640, 720), queue.Queue()
    clicks = DesktopClicks(right_half, Screen(1280, 1440, 0.3, 0.34), heard.put)
    try:
        actions = "mousemove 100 100 click 1 mousemove 700 50 key a click 4 click 5 click 1 mousemove 1279 719 click 3"
        subprocess.run(["xdotool", *actions.split()], check=True)
        points = [heard.get(timeout=60).tolist() for _ in range(2)]
    finally:
        clicks.close()
    assert points == [[120, 100], [1278, 1438]] and heard.empty()


def test_wayland_is_named_and_the_window_offered(monkeypatch):
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    with pytest.raises(InputError, match=r"Wayland hides clicks.*ambient-gaze calibrate"):
        DesktopClicks(None, None, print)


def test_without_a_display_there_is_an_error_and_no_crash():
    with pytest.raises(InputError, match="DISPLAY"):
        Window("none")
    with pytest.raises(InputError, match="DISPLAY"):
        DesktopClicks(None, None, print)
