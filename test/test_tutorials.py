"""The tutorials' files, commands and subscribers, taken from their pages and run as printed."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from ambient_gaze import sample
from ambient_gaze.attention.regions import parse_regions
from ambient_gaze.files.screen_file import screen_from_text

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def command(page, start):
    """The words of the last command on the page that starts like this."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return shlex.split([line for line in lines if line.startswith(start)][-1])


def start_subscriber(ros, page):
    (script,) = blocks(page, "python")
    assert len(script.splitlines()) <= 10
    Path("subscriber.py").write_text(script)
    return ros.run(sys.executable, "-u", "subscriber.py")


def test_the_desk_tutorial(virtual_display, ros, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("desk.yaml").write_text(blocks("tutorial-desk.md", "yaml")[0])
    words = command("tutorial-desk.md", "ambient-gaze run")
    ros.command(*(word.replace("$S", str(sample.VIDEO.parent)) for word in words[1:]))
    subscriber = start_subscriber(ros, "tutorial-desk.md")
    ros.until(
        lambda: all(re.search(line, subscriber.log) for line in (r"at \d+, \d+\n", "now on left", "now on right"))
    )


def test_the_robot_tutorial(ros, tmp_path, monkeypatch):
    """`run` starts the nodes of the launch file, and takes its arguments as options."""
    monkeypatch.chdir(tmp_path)
    Path("robot.yaml").write_text(blocks("tutorial-robot.md", "yaml")[0])
    arguments = [word.split(":=") for word in command("tutorial-robot.md", "ros2 launch")[4:]]
    ros.command("run", "--nodes", "camera", "--source", sample.VIDEO, "--camera-info", sample.CAMERA_INFO, "--loop")
    ros.command("run", *(f"--{name.replace('_', '-')}={value}" for name, value in arguments))
    subscriber = start_subscriber(ros, "tutorial-robot.md")
    ros.until(
        lambda: all(re.search(rf"{kind} tray \d\.\d+ s\n", subscriber.log) for kind in ("enter", "fixation", "leave"))
    )

    from ambient_gaze.ros.wire.topics import TARGET

    def learned():
        ros.publish(TARGET, TARGET.type())  # the lens, now
        return "0" not in [
            value.value for value in ros.status("gaze_estimator").values if value.key == "labels learned"
        ]

    ros.until(learned)


@pytest.mark.parametrize("page", ["attention.md", "tutorial-robot.md"])
def test_the_example_regions_are_valid(page):
    assert all(parse_regions(text, page) for text in blocks(page, "yaml"))


def test_the_example_camera_below_the_screen_looks_up_at_the_person():
    screen = screen_from_text(blocks("desktop.md", "yaml")[0])
    eyes_m = screen.pose().apply(np.array([screen.width_m / 2, 0.0, -0.5]))
    assert abs(eyes_m[1]) < 0.05 and eyes_m[2] > 0.5
