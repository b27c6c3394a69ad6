"""The subscriber of `ambient-gaze demo`."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PointStamped, PoseWithCovarianceStamped
from sensor_msgs.msg import JointState

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.join import StampJoin
from ambient_gaze.ros.wire.topics import EVENTS, GAZE_POINT, GAZE_STATE, HEAD_POSE, PLAYBACK


class DemoNode(StageNode):
    """Notes what the nodes publish, by the number of the frame in the file that is playing."""

    name = "demo"
    inputs = (PLAYBACK, GAZE_POINT, HEAD_POSE, GAZE_STATE)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.on_point: Callable[[int, Array], None] = lambda frame, point_px: None
        self.results: dict[int, tuple[Pose, GazeState]] = {}
        points, states = StampJoin(2, self._on_point, depth=100), StampJoin(3, self._on_state, depth=100)
        self.subscribe(PLAYBACK, points.input(0))
        self.subscribe(GAZE_POINT, points.input(1))
        for index, topic in enumerate((PLAYBACK, HEAD_POSE, GAZE_STATE)):
            self.subscribe(topic, states.input(index), qos=EVENTS)

    def _on_point(self, playback: JointState, point: PointStamped) -> None:
        self.on_point(_frame_of(playback), messages.point_from(point.point)[:2])

    def _on_state(self, playback: JointState, pose: PoseWithCovarianceStamped, state: JointState) -> None:
        self.results[_frame_of(playback)] = messages.pose_from(pose), conversions.gaze_state_from(state)


def _frame_of(playback: JointState) -> int:
    return int(messages.numbers_from(playback)["frame"])
