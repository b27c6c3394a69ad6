"""The launch files under the real `ros2 launch`. Run these with a ROS install and the built workspace sourced."""

import pytest

pytest.importorskip("launch_ros", reason="launch_ros comes only with a ROS 2 install")

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from ament_index_python import get_packages_with_prefixes
from live_chain import Feed

from ambient_gaze import sample
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.ros.wire import conversions, messages, topics

pytestmark = pytest.mark.skipif(
    "ambient_gaze" not in get_packages_with_prefixes(), reason="needs `colcon build`, and its workspace sourced"
)
FILES = {"camera_info": sample.CAMERA_INFO, "screen": sample.SCREEN, "labels": sample.LABELS}


def launch(ros, file="gaze", **arguments):
    return ros.run("ros2", "launch", "ambient_gaze", f"{file}.launch.py", *(f"{k}:={v}" for k, v in arguments.items()))


def pids(process, node):
    return [int(pid) for pid in re.findall(rf"\[{node}-\d+\]: process started with pid \[(\d+)\]", process.log)]


def test_launch_restarts_a_killed_node_with_what_it_had_learned(ros):
    states = ros.collect(topics.GAZE_STATE, "desk")
    process = launch(ros, source=sample.VIDEO, loop=True, every_frame=True, namespace="desk", **FILES)

    def learned():
        return conversions.gaze_state_from(states[-1]).labels_learned if states else 0

    ros.until(lambda: learned() >= 10)
    for node, number in (("gaze_estimator", signal.SIGKILL), ("camera", signal.SIGTERM)):
        before = learned()
        os.kill(pids(process, node)[0], number)
        ros.until(lambda: len(pids(process, node)) == 2, f"a new {node}")  # noqa: B023
        states.clear()
        ros.until(lambda: states)
        assert learned() >= before - 4
    started = [pid for node in ("camera", "gaze_estimator", "head_tracker") for pid in pids(process, node)]
    assert process.interrupt() == 0
    assert "Traceback" not in process.log
    assert process.log.count("process has died") == 2
    assert not any(Path(f"/proc/{pid}").exists() for pid in started)


def test_another_drivers_topic_and_a_parameter_file(ros, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"gaze_estimator:\n  ros__parameters:\n    screen: {sample.SCREEN}\n")
    process = launch(ros, image_topic="/front/image", params_file=tmp_path / "mine.yaml", metod="manifold")
    image = topics.Topic("/front/image", topics.IMAGE.type, "")
    feed = Feed(
        ros, image, topics.ANY_STREAM, info_topic=topics.Topic("/front/camera_info", topics.CAMERA_INFO.type, "")
    )
    feed.push_through(0)
    assert ros.until(lambda: feed.points)
    assert not pids(process, "camera")
    assert "did you mean method?" in process.log


@pytest.mark.parametrize(
    ("name", "value", "said"), [("method", "best", "method='best'"), ("screen", "no.yaml", "no.yaml")]
)
def test_a_bad_value_ends_the_launch(ros, name, value, said):
    process = launch(ros, source="none", **{name: value})
    process.wait(90)
    assert said in process.log
    assert len(pids(process, "gaze_estimator")) <= 1


def test_replay_plays_a_bag_to_its_end(ros, tmp_path):
    options = [part for name, file in FILES.items() for part in (f"--{name.replace('_', '-')}", file)]
    record = [sys.executable, "-m", "ambient_gaze.cli.main", "record", sample.VIDEO, "--out", tmp_path / "bag"]
    subprocess.run([*record, *options], check=True)
    points = ros.collect(topics.GAZE_POINT)
    process = launch(ros, "replay", bag=tmp_path / "bag", rate=4, profile=tmp_path / "me.npz")
    ros.until(lambda: process.poll() is not None, timeout_s=300)
    assert process.returncode == 0
    assert len(points) > 730
    assert messages.stamp_of(points[-1]) < 30e9
    assert read_profile(tmp_path / "me.npz").labels_learned > 50
