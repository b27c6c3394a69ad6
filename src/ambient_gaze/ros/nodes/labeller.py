"""The labeller node."""

from dataclasses import replace
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ambient_gaze.arrays import Array
from ambient_gaze.bringup.settings import LabellerSettings
from ambient_gaze.datatypes.label import Label
from ambient_gaze.desktop.session import require_open_desktop
from ambient_gaze.files.label_table import read_labels
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import run_node
from ambient_gaze.ros.wire import conversions, messages
from ambient_gaze.ros.wire.topics import LABEL_TOPICS, PLAYBACK, SCREEN

_FRAME_NS = 40_000_000


class LabellerNode(StageNode):
    """Publishes the labels of a file as the camera node plays its frames, and the desktop's clicks."""

    name = "labeller"
    settings_class = LabellerSettings
    inputs = (PLAYBACK, SCREEN)
    outputs = tuple(LABEL_TOPICS.values())

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._mouse: Any = None
        if self.settings.labels not in ("", "none"):
            self._table, self._next_frame = read_labels(self.settings.labels), 0
            self.subscribe(PLAYBACK, self._on_playback, "a labels file needs the camera node to be playing a file")
        if self.settings.mouse:
            require_open_desktop("clicks in other windows")
            self.subscribe(SCREEN, self._on_screen)

    def finish(self) -> None:
        if self._mouse:
            self._mouse.close()
        self._mouse = None

    def _on_playback(self, message: JointState) -> None:
        position = messages.numbers_from(message, "frame", "time_s")
        frame, start_ns = int(position["frame"]), round(position.get("start_s", 0) * 1e9)
        time_ns = start_ns + round(position["time_s"] * 1e9)
        if frame not in (0, self._next_frame):  # joined late: the labels of the frames gone by are passed over
            self._table.due(0, start_ns)
            self._table.due(frame - 1, time_ns - _FRAME_NS)
        self._next_frame = frame + 1
        for label in self._table.due(frame, time_ns):
            stamp_ns = messages.stamp_of(message) + label.stamp_ns - time_ns
            self._announce(replace(label, stamp_ns=stamp_ns))

    def _on_screen(self, message: String) -> None:
        from ambient_gaze.desktop.monitors import find_monitor
        from ambient_gaze.desktop.mouse import DesktopClicks

        self.finish()
        self._mouse = DesktopClicks(find_monitor(self.settings.monitor), conversions.screen_from(message), self._click)

    def _click(self, point_px: Array) -> None:
        self._announce(Label(self.now_ns(), "click", point_px))

    def _announce(self, label: Label) -> None:
        self.publish(LABEL_TOPICS[label.kind], conversions.label_message(label))


def main() -> None:
    run_node(LabellerNode)
