"""The visualiser node."""

from typing import Any

from sensor_msgs.msg import Image

from ambient_gaze.bringup.settings import CameraInputSettings
from ambient_gaze.datatypes.head import PICTURE
from ambient_gaze.drawing import pen
from ambient_gaze.ros.parts.glimpses import GLIMPSE_TOPICS, Glimpse, GlimpseInput
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import messages
from ambient_gaze.ros.wire.topics import Topic

DEBUG_IMAGE = Topic("debug/image", Image, "The camera's frame with pose and gaze on it. Made only while subscribed to.")


class VisualiserNode(StageNode):
    """Draws head pose and gaze on the camera's frames. It takes no input while nobody looks at them."""

    name = "visualiser"
    settings_class = CameraInputSettings
    inputs = GLIMPSE_TOPICS
    outputs = (DEBUG_IMAGE,)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._glimpses: GlimpseInput | None = None
        self.every(0.5, self._follow_subscribers)

    def _follow_subscribers(self) -> None:
        if self.has_subscribers(DEBUG_IMAGE):
            self._glimpses = self._glimpses or GlimpseInput(self, self._on_glimpse)
        elif self._glimpses:
            self._glimpses.close()
            self._glimpses = None

    def _on_glimpse(self, glimpse: Glimpse) -> None:
        image, state = glimpse.annotated, glimpse.state
        words = "no face" if state is None else f"person {state.person}, {state.labels_learned} labels learned"
        if state and state.person == PICTURE:
            words = "a picture"
        if state and state.blink:
            words += ", blink"
        if state and state.eyes_hidden:
            words += ", eyes hidden"
        em = max(12, image.shape[0] / 32)
        pen.fill(image, pen.rectangle((0, 0), (image.shape[1], 2 * em)), pen.BACKGROUND, 0.6)
        pen.text(image, words, (em, em), em)
        self.publish(DEBUG_IMAGE, messages.image_message(image, glimpse.header))


def main() -> None:
    run_node(VisualiserNode)
