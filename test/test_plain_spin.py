"""Nodes in a user's own program, under `rclpy.spin` and with no NodeGroup."""

import sys

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: install the `ros` extra")

from rclpy.parameter import Parameter

from ambient_gaze import sample
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.ros.nodes.camera import CameraNode
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.wire import topics

PROGRAM = """
import contextlib, sys
import rclpy
from ambient_gaze.ros.planned import node_class

rclpy.init()
node = node_class(sys.argv[1])()
with contextlib.suppress(KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    rclpy.spin(node)
node.destroy_node()
"""


def spun(ros, name, *parameters):
    values = [part for parameter in parameters for part in ("-p", parameter)]
    return ros.run(sys.executable, "-c", PROGRAM, name, "--ros-args", *values)


def alone(ros, node_class, **parameters):
    overrides = [Parameter(name, value=value) for name, value in parameters.items()]
    node = node_class(context=ros.group.context, parameter_overrides=overrides)
    ros.executor.add_node(node)
    return node


def test_nodes_report_and_after_ctrl_c_write_the_profile_and_end_cleanly(ros, tmp_path):
    parameters = {
        "camera": [f"source:={sample.VIDEO}", "loop:=true", "rate:=0.3"],
        "gaze_estimator": [f"profile:={tmp_path / 'me.npz'}", "screen:=none"],
        "head_tracker": [],
    }
    processes = [spun(ros, name, *values) for name, values in parameters.items()]
    for name in parameters:
        ros.status(name)
    assert not (tmp_path / "me.npz").exists()
    assert [process.interrupt() for process in reversed(processes)] == [0, 0, 0]
    assert read_profile(tmp_path / "me.npz").method == "fused"


def test_a_node_whose_file_has_ended_leaves_and_the_executor_goes_on(ros, video):
    frames = ros.collect(topics.PLAYBACK)
    node = alone(ros, CameraNode, source=str(video), rate=10.0)
    ros.until(lambda: frames and not ros.probe.count_publishers(topics.PLAYBACK.name))
    assert node.stopped.is_set()
    node.destroy_node()  # as the user's program will


def test_a_window_is_drawn_until_it_is_closed_and_its_node_finishes_once(ros):
    calls = []

    class WindowNode(StageNode):
        name, has_window = "window", True

        def draw(self):
            calls.append("draw")
            if len(calls) == 3:
                self.stopped.set()

        def finish(self):
            calls.append("finish")

    node = alone(ros, WindowNode)
    ros.until(lambda: "finish" in calls)
    node.destroy_node()
    assert calls == ["draw", "draw", "draw", "finish"]
