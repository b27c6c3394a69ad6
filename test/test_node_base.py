"""What all nodes share: parameters, diagnostics and the join by stamp."""

import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.parameter import Parameter

from ambient_gaze.errors import InputError
from ambient_gaze.ros.nodes.head_tracker import HeadTrackerNode
from ambient_gaze.ros.wire.join import StampJoin


def test_parameters_are_described_and_read_only(ros):
    node = ros.add(HeadTrackerNode, pupil_distance_mm=61)
    assert node.get_parameter("pupil_distance_mm").value == 61.0
    assert all(node.describe_parameter(name).description for name in node.settings_class.model_fields)
    assert node.describe_parameter("particles").integer_range[0].from_value == 100
    assert "particle" in node.describe_parameter("head_method").additional_constraints
    assert not node.set_parameters([Parameter("particles", value=500)])[0].successful


@pytest.mark.parametrize(("name", "value"), [("head_method", "best"), ("particles", 3), ("mirrored", "maybe")])
def test_a_bad_value_is_refused_by_name(ros, name, value):
    with pytest.raises(InputError, match=name):
        ros.add(HeadTrackerNode, **{name: value})


def test_a_silent_camera_is_reported_and_ctrl_c_ends_the_node(ros):
    process = ros.spawn("head_tracker", "-r", "camera/image_raw:=/front/image")
    status = ros.status("head_tracker", lambda status: status.level == DiagnosticStatus.WARN)
    assert "waiting for /front/image" in status.message
    assert "network:=subnet" in status.message
    assert process.interrupt() == 0
    assert "waiting for /front/image" in process.log
    assert "Traceback" not in process.log


def test_join_takes_any_order_skips_lost_frames_and_survives_a_jump_back():
    joined = []
    join = StampJoin(2, lambda *items: joined.append(items), depth=3)
    for index, stamp in [(0, 10), (0, 11), (1, 11), (1, 12), (0, 12), (1, 10), (0, 1), (1, 1)]:
        join.add(index, stamp, (index, stamp))
    assert joined == [((0, stamp), (1, stamp)) for stamp in (11, 12, 1)]


def test_join_forgets_what_is_past_its_depth():
    joined = []
    join = StampJoin(2, lambda first, _: joined.append(first), depth=3)
    for stamp in range(10):
        join.add(0, stamp, stamp)
    for stamp in range(10):
        join.add(1, stamp, stamp)
    assert joined == [7, 8, 9]
