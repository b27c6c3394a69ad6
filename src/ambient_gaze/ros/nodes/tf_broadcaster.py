"""The tf_broadcaster node: the only one that needs `tf2_ros`."""

import time
from collections import deque
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped, PoseWithCovarianceStamped, TransformStamped
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ambient_gaze.attention.frames import gaze_frame, person_id
from ambient_gaze.attention.regions import OPTICAL, parse_regions
from ambient_gaze.attention.settings import TfSettings
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.attention_messages import FRAMES, SCENE, transform_from, transform_message
from ambient_gaze.ros.wire.join import StampJoin
from ambient_gaze.ros.wire.topics import GAZE_RAY, HEAD_POSE, HEAD_STATE, SCREEN_FRAME, SCREEN_POSE, TARGET

_TARGET_PATIENCE_S = 2.0  # for the transform of a target's own moment to arrive
_STALE_NS = 5_000_000_000  # a moving frame that has been silent for this long is taken to be gone


class TfBroadcasterNode(StageNode):
    """Publishes `face_<id>`, `gaze_<id>` and the screen to TF, and brings targets and regions from any TF frame."""

    name = "tf_broadcaster"
    settings_class = TfSettings
    inputs = (HEAD_POSE, HEAD_STATE, GAZE_RAY, SCREEN_POSE, TARGET, SCENE)
    outputs = (TARGET, FRAMES)

    def __init__(self, **options: Any) -> None:
        try:
            import tf2_ros
        except ImportError:
            raise InputError("this node needs tf2_ros, which comes with a ROS 2 install: source one") from None
        super().__init__(**options)
        self._buffer, self._lookup_error = tf2_ros.Buffer(node=self), tf2_ros.TransformException
        self._listener = tf2_ros.TransformListener(self._buffer, self)
        self._broadcaster = tf2_ros.TransformBroadcaster(self)
        self._optical = ""
        self._screen: Pose | None = None
        self._region_frames: set[str] = set()
        self._targets: deque[tuple[float, PointStamped]] = deque(maxlen=100)
        faces, rays = StampJoin(2, self._on_face), StampJoin(2, self._on_ray)
        self._state_inputs = faces.input(1), rays.input(1)
        self.subscribe(HEAD_POSE, faces.input(0))
        self.subscribe(GAZE_RAY, rays.input(0))
        self.subscribe(HEAD_STATE, self._on_head_state)
        self.subscribe(SCREEN_POSE, self._on_screen_pose)
        self.subscribe(SCENE, self._on_scene)
        self.subscribe(TARGET, self._on_target)

    def _on_head_state(self, message: JointState) -> None:
        for receive in self._state_inputs:
            receive(message)

    def _on_face(self, head: PoseWithCovarianceStamped, state: JointState) -> None:
        self._optical = head.header.frame_id
        transforms = [transform_message(messages.pose_from(head), head.header, self._name("face", state))]
        if self._screen:  # not a static transform, since its tilt is being learned
            transforms.append(transform_message(self._screen, head.header, self.settings.screen_frame))
        self._broadcaster.sendTransform(transforms)
        self._place_regions(head)
        self._relay_targets()

    def _on_ray(self, ray: PoseStamped, state: JointState) -> None:
        pose = gaze_frame(messages.pose_from(ray))
        self._broadcaster.sendTransform(transform_message(pose, ray.header, self._name("gaze", state)))

    def _name(self, part: str, state: JointState) -> str:
        return f"{part}_{person_id(self.get_namespace(), int(messages.numbers_from(state, 'person')['person']))}"

    def _on_screen_pose(self, message: PoseStamped) -> None:
        self._screen = messages.pose_from(message)

    def _on_scene(self, message: String) -> None:
        frames = {region.frame for region in parse_regions(message.data, "its text").values()}
        self._region_frames = frames - {OPTICAL, SCREEN_FRAME}

    def _place_regions(self, head: PoseWithCovarianceStamped) -> None:
        """By the latest transform, since that of the frame's own moment may not have come yet."""
        for frame in self._region_frames - {self._optical}:
            found = self._look_up(frame, Time())
            static = found is not None and messages.stamp_of(found) == 0
            if found is not None and (static or messages.stamp_of(head) - messages.stamp_of(found) < _STALE_NS):
                found.header, found.child_frame_id = head.header, frame
                self.publish(FRAMES, found)

    def _on_target(self, message: PointStamped) -> None:
        if message.header.frame_id not in (OPTICAL, self._optical):
            self._targets.append((time.monotonic(), message))
            self._relay_targets()

    def _relay_targets(self) -> None:
        """Each is sent again on its own topic, in the optical frame, where the gaze estimator takes it up."""
        for _ in range(len(self._targets) if self._optical else 0):
            heard_s, target = self._targets.popleft()
            frame = target.header.frame_id
            if frame == self._optical:  # it came before the optical frame's name was known
                continue
            if (found := self._look_up(frame, Time.from_msg(target.header.stamp))) is not None:
                point_m = transform_from(found).apply(messages.point_from(target.point))
                header = messages.header(messages.stamp_of(target), self._optical)
                self.publish(TARGET, messages.point_message(point_m, header))
                self.counts["targets transformed"] += 1
            elif time.monotonic() - heard_s < _TARGET_PATIENCE_S:
                self._targets.append((heard_s, target))
            else:
                self.counts["targets dropped"] += 1
                self.warn(f"dropped a target: TF does not link {frame!r} to {self._optical!r} at its stamp", "target")

    def _look_up(self, frame: str, moment: Time) -> TransformStamped | None:
        try:
            return self._buffer.lookup_transform(self._optical, frame.lstrip("/"), moment)
        except self._lookup_error:
            return None


def main() -> None:
    run_node(TfBroadcasterNode)
