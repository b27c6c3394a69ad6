"""Fixtures that several test files share."""

import os
import select
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from ambient_gaze.bringup.environment import ONE_THREAD

os.environ.update(ONE_THREAD)  # before NumPy is imported
import_module("ambient_gaze.files.pyav")  # before any test imports av itself

pytest_plugins = ["recorded_clip", "staged_sample"]  # for their fixtures
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_configure(config):
    for message in ("tostring", "module 'sre_"):  # from cv_bridge and lark
        config.addinivalue_line("filterwarnings", f"ignore:{message}:DeprecationWarning")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of measuring data that may lie beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip(f"no measuring data in {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    """No test sees or disturbs the desktop of whoever runs it. `virtual_display` gives one that it may use."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def virtual_display(no_desktop, monkeypatch):
    """An Xvfb display of 1280x720, named in DISPLAY."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert select.select([server.stdout], [], [], 60)[0], "Xvfb did not start"
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            yield os.environ["DISPLAY"]
        finally:
            server.terminate()


@pytest.fixture
def ros(tmp_path):
    """A `RosBench`, on a domain of its own."""
    pytest.importorskip("rclpy", reason="needs ROS 2: install the `ros` extra")
    from ros_bench import RosBench

    with RosBench(tmp_path) as bench:
        yield bench
