"""The eye_cropper node."""

from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from std_msgs.msg import Float64

from ambient_gaze.bringup.settings import CameraInputSettings
from ambient_gaze.eyes.crop import crop_eyes
from ambient_gaze.ros.parts.camera_input import CAMERA_TOPICS, CameraInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.join import StampJoin
from ambient_gaze.ros.wire.topics import EYES, HEAD_POSE, HEAD_SIZE


class EyeCropperNode(StageNode):
    """Cuts both eyes from each frame that has a head pose, normalised for that pose and for light."""

    name = "eye_cropper"
    settings_class = CameraInputSettings
    inputs = (*CAMERA_TOPICS, HEAD_POSE, HEAD_SIZE)
    outputs = (EYES,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._size = 1.0
        self.subscribe(HEAD_SIZE, self._on_size)
        join = StampJoin(2, self._crop)
        self._camera = CameraInput(self, join.input(0), quiet=True)
        self.subscribe(HEAD_POSE, join.input(1))

    def _on_size(self, message: Float64) -> None:
        self._size = message.data

    def _crop(self, image: Any, pose: PoseWithCovarianceStamped) -> None:
        eyes = crop_eyes(self._camera.frame(image), messages.pose_from(pose), size=self._size)
        self.publish(EYES, messages.image_message(eyes.image, pose.header))


def main() -> None:
    run_node(EyeCropperNode)
