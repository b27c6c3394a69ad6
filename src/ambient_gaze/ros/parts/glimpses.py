"""For the nodes that draw: each camera frame together with what was estimated from it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from sensor_msgs.msg import JointState

from ambient_gaze.arrays import Array
from ambient_gaze.drawing.overlays import annotate
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.gaze.state import GazeState
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.ros.parts.camera_input import CAMERA_TOPICS, CameraInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.join import StampJoin
from ambient_gaze.ros.wire.topics import GAZE_STATE, HEAD_POSE, STREAM

GLIMPSE_TOPICS = (*CAMERA_TOPICS, HEAD_POSE, GAZE_STATE)
# After this many frames with no estimate, they are passed on bare. A backlog after a stall is never that long.
_NO_FACE_FRAMES = 2 * STREAM.depth
_NO_CAMERA_S = 1.5


@dataclass(frozen=True, eq=False)
class Glimpse:
    frame: Frame
    header: Any
    head: Pose | None = None
    state: GazeState | None = None

    @property
    def gaze(self) -> Gaze | None:
        return self.state.gaze if self.state else None

    @cached_property
    def annotated(self) -> Array:
        return annotate(self.frame, self.head, self.gaze)


class GlimpseInput:
    """The node's settings include CameraInputSettings."""

    def __init__(self, node: StageNode, on_glimpse: Callable[[Glimpse], None] | None = None) -> None:
        self._node, self._on_glimpse = node, on_glimpse
        self._latest: Glimpse | None = None
        self._passed_s, self._bare_frames = 0.0, 0
        self._join = StampJoin(3, self._on_joined)
        self._subscriptions = [
            node.subscribe(HEAD_POSE, self._join.input(1)),
            node.subscribe(GAZE_STATE, self._join.input(2)),
        ]
        self._camera = CameraInput(node, self._on_image, quiet=True)

    @property
    def latest(self) -> Glimpse | None:
        """For a window on another thread. None while the camera is silent."""
        return self._latest if time.monotonic() - self._passed_s < _NO_CAMERA_S else None

    def close(self) -> None:
        self._camera.close()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _on_image(self, image: Any) -> None:
        self._bare_frames += 1
        self._join.add(0, messages.stamp_of(image), image)
        if self._bare_frames > _NO_FACE_FRAMES:
            self._pass_on(Glimpse(self._camera.frame(image), image.header))

    def _on_joined(self, image: Any, head: PoseWithCovarianceStamped, state: JointState) -> None:
        self._bare_frames = 0
        frame = self._camera.frame(image)
        self._pass_on(Glimpse(frame, image.header, messages.pose_from(head), conversions.gaze_state_from(state)))

    def _pass_on(self, glimpse: Glimpse) -> None:
        self._latest, self._passed_s = glimpse, time.monotonic()
        if self._on_glimpse:
            self._on_glimpse(glimpse)
