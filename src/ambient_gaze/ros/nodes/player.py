"""The player node."""

from typing import Any

from rosgraph_msgs.msg import Clock

from ambient_gaze.bringup.settings import PlayerSettings
from ambient_gaze.errors import InputError
from ambient_gaze.files.recording import Moment, Recording
from ambient_gaze.files.settings import OPTICAL_FRAME
from ambient_gaze.ros.parts.pacing import PROGRESS_TOPICS, Pacer
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.topics import CAMERA_INFO, IMAGE, LABEL_TOPICS, SCREEN, SCREEN_FRAME, SCREEN_IMAGE, Topic

CLOCK = Topic("/clock", Clock, "The bag's time, at each frame.")
_LOOP_GAP_S = 0.2  # for the last frames to get through before time jumps back


class PlayerNode(StageNode):
    """Plays a bag's session under the standard topic names, read exactly as `track` reads it. It exits at the end."""

    name = "player"
    settings_class = PlayerSettings
    inputs = PROGRESS_TOPICS
    outputs = (CLOCK, IMAGE, CAMERA_INFO, *LABEL_TOPICS.values(), SCREEN, SCREEN_IMAGE)
    triggers = {"player/pause": "Hold the bag and its clock.", "player/resume": "Play on."}  # noqa: RUF012

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if not self.settings.bag:
            raise InputError("there is nothing to play: set `bag` to a bag's folder or file")
        self._recording = Recording(self.settings.bag, self.settings)
        bag = self._recording.bag
        first_image = next(bag.parsed(bag.topics.image), None) if bag else None
        self._optical_frame = first_image.header.frame_id if first_image else OPTICAL_FRAME
        self.publish(SCREEN, conversions.screen_message(self._recording.screen))
        self.pacer = Pacer(self, self._play)
        self.pacer.paused = self.settings.start_paused
        self.serve("player/pause", lambda: self.pause(True))
        self.serve("player/resume", lambda: self.pause(False))

    def pause(self, paused: bool) -> str:
        self.pacer.paused = paused
        return "paused" if paused else "playing"

    def figures(self) -> dict[str, Any]:
        return {"paused": self.pacer.paused}

    def finish(self) -> None:
        self.pacer.finish()

    def _play(self) -> None:
        self.pacer.await_nodes()
        while True:
            for moment in self._recording:
                if self.pacer.await_moment(moment.elapsed_s) is None:
                    return
                self._publish(moment)
            if not self.settings.loop:
                return
            self.pacer.rewind(_LOOP_GAP_S)

    def _publish(self, moment: Moment) -> None:
        self.publish(CLOCK, Clock(clock=messages.time_message(moment.stamp_ns)))
        for shown in moment.shown:
            self.publish(
                SCREEN_IMAGE, messages.image_message(shown.image, messages.header(shown.stamp_ns, SCREEN_FRAME))
            )
        if frame := moment.frame:
            header = messages.header(frame.stamp_ns, self._optical_frame)
            self.pacer.sending(header.stamp)
            self.publish(CAMERA_INFO, conversions.camera_message(frame.camera, header))
            self.publish(IMAGE, messages.image_message(frame.image, header))
        for label in moment.labels:
            self.publish(LABEL_TOPICS[label.kind], conversions.label_message(label, self._optical_frame))


def main() -> None:
    run_node(PlayerNode)
