"""The saliency node."""

from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.files.images import image_from_message
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire.conversions import saliency_message
from ambient_gaze.ros.wire.messages import stamp_of
from ambient_gaze.ros.wire.topics import ANY_STREAM, SALIENCY, SCREEN_IMAGE, Topic
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.saliency.stage import SaliencyStage

COMPRESSED_SCREEN = Topic("screen/image/compressed", CompressedImage, "The same, as `record` keeps it in a bag.")


class SaliencyNode(StageNode):
    """Maps where each image of the screen draws the eye, so that the gaze estimator can learn from watching."""

    name = "saliency"
    settings_class = SaliencySettings
    inputs = (SCREEN_IMAGE, COMPRESSED_SCREEN)
    outputs = (SALIENCY,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._stage = SaliencyStage(self.settings)
        check = "give screen_source a `stimulus`, or set its `capture_screen`"
        self.subscribe(SCREEN_IMAGE, self._on_image, check, qos=ANY_STREAM)
        self.listen(
            CompressedImage,
            COMPRESSED_SCREEN.name,
            lambda message: self.deliver(SCREEN_IMAGE, self._on_image, message),  # so that it counts against silence
            ANY_STREAM,
        )

    def _on_image(self, message: Image | CompressedImage) -> None:
        shown = ScreenImage(stamp_of(message) or self.now_ns(), image_from_message(message))
        self.publish(SALIENCY, saliency_message(self._stage.process(shown)))


def main() -> None:
    run_node(SaliencyNode)
