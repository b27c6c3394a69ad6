"""The head_tracker node."""

from pathlib import Path
from typing import Any

from std_msgs.msg import Bool, Empty, Float64

from ambient_gaze.arrays import Array, same_arrays
from ambient_gaze.bringup.settings import HeadTrackerSettings
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.head.tracker import HeadTracker
from ambient_gaze.ros.parts.camera_input import CAMERA_TOPICS, CameraInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.topics import (
    FACE,
    FROZEN,
    HEAD_POSE,
    HEAD_SIZE,
    HEAD_STATE,
    LANDMARKS,
    NO_FACE,
    RESET,
    USED_CAMERA,
)


class HeadTrackerNode(StageNode):
    """Finds a face in the camera's frames and tracks its pose."""

    name = "head_tracker"
    settings_class = HeadTrackerSettings
    inputs = (*CAMERA_TOPICS, FROZEN, RESET)
    outputs = (HEAD_POSE, HEAD_STATE, HEAD_SIZE, NO_FACE, LANDMARKS, FACE, USED_CAMERA)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._tracker = HeadTracker(self.settings, live=True)
        self._tracker.frozen = self.settings.freeze
        profile = Path(self.settings.profile).expanduser()
        if self.settings.profile and profile.exists():
            self._tracker.restore(read_profile(profile).face)
        self._shared = _copied(self._tracker.state())
        self._face_found, self._size = False, 0.0
        self._used_camera: Camera | None = None
        self.subscribe(FROZEN, self._on_frozen)
        self.subscribe(RESET, self._on_reset)
        self._camera = CameraInput(self, self._on_image)
        self.every(1.0, self._share_face)

    def figures(self) -> dict[str, Any]:
        return {"face found": self._face_found}

    def finish(self) -> None:
        self._tracker.finish()
        self._share_face()

    def _on_image(self, message: Any) -> None:
        frame = self._camera.frame(message)
        if frame.camera is not self._used_camera:
            self._used_camera = frame.camera
            self.publish(USED_CAMERA, conversions.camera_message(frame.camera, message.header))
        head = self._tracker.track(frame)
        self._face_found = head is not None
        self.problems.pop("orientation", None)
        if head is None and (advice := self._tracker.orientation_advice):
            self.problems["orientation"] = advice
        self.counts["frames without a face" if head is None else "frames with a face"] += 1
        if head is None:
            self.publish(NO_FACE, message.header)
            return
        if head.size != self._size:
            self._size = head.size
            self.publish(HEAD_SIZE, Float64(data=float(head.size)))
        actions = {f"action_{index}": value for index, value in enumerate(head.actions)}
        state = {"person": head.person, "frozen": self._tracker.frozen, **actions, "alive": head.is_alive}
        self.publish(HEAD_POSE, messages.uncertain_pose_message(head.pose, head.covariance, message.header))
        self.publish(HEAD_STATE, messages.numbers_message(state, message.header))
        if self.has_subscribers(LANDMARKS):
            self.publish(LANDMARKS, conversions.landmarks_message(head.landmarks_px, message.header))

    def _on_frozen(self, message: Bool) -> None:
        self._tracker.frozen = message.data

    def _on_reset(self, _: Empty) -> None:
        self._tracker.reset()
        self._share_face()

    def _share_face(self) -> None:
        face = self._tracker.state()
        if not same_arrays(face, self._shared):
            self._shared = _copied(face)
            self.publish(FACE, conversions.face_message(face))


def _copied(face: dict[str, Array]) -> dict[str, Array]:
    return {name: array.copy() for name, array in face.items()}


def main() -> None:
    run_node(HeadTrackerNode)
