"""The labeller node."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String

from ambient_gaze.arrays import Array
from ambient_gaze.desktop.session import require_open_desktop
from ambient_gaze.labels.label import Label, LabelKind
from ambient_gaze.labels.labeller import Labeller
from ambient_gaze.nodes import conversions, messages
from ambient_gaze.nodes.base import StageNode
from ambient_gaze.nodes.group import run_node
from ambient_gaze.nodes.settings import LabellerSettings
from ambient_gaze.nodes.topics import EYES, LABEL_TOPICS, PAIRED, PLAYBACK, SCREEN
from ambient_gaze.recordings.label_table import read_labels

_FRESH_S = 0.5  # a label with no stamp means now, so it is of no use when the eyes were last seen longer ago
_FRAME_NS = 40_000_000


class LabellerNode(StageNode):
    """Pairs each label with the frame of its moment. Labels from a file or the mouse go out on their topics first."""

    name = "labeller"
    settings_class = LabellerSettings
    inputs = (EYES, *LABEL_TOPICS.values(), PLAYBACK, SCREEN)
    outputs = (PAIRED, *LABEL_TOPICS.values())

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._labeller = Labeller()
        self._optical_frame, self._seen_s = "", -_FRESH_S
        self._mouse: Any = None
        self.subscribe(EYES, self._on_eyes)
        for kind, topic in LABEL_TOPICS.items():
            self.subscribe(topic, partial(self._on_label, kind))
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

    def _on_eyes(self, message: Image) -> None:
        self._optical_frame, self._seen_s = message.header.frame_id, time.monotonic()
        self._pass_on(self._labeller.add_frame(messages.stamp_of(message)))

    def _on_label(self, kind: LabelKind, message: PointStamped) -> None:
        label, frame_id = conversions.label_from(message, kind), message.header.frame_id
        if kind == "target" and frame_id not in ("", self._optical_frame):
            self.counts["targets in other frames, left to tf_broadcaster"] += 1
            if self._optical_frame and not self.are_ready(["tf_broadcaster"]):
                self.warn(f"a target is in frame {frame_id!r}, not {self._optical_frame!r}: run tf_broadcaster", "tf")
            return
        self.counts["labels received"] += 1
        if label.stamp_ns or time.monotonic() - self._seen_s < _FRESH_S:
            self._pass_on(self._labeller.add_label(label))

    def _pass_on(self, labels: list[Label]) -> None:
        for label in labels:
            self.counts["labels paired"] += 1
            self.publish(PAIRED, conversions.paired_message(label, self._optical_frame))

    def _on_playback(self, message: JointState) -> None:
        position = messages.numbers_from(message, "frame", "time_s")
        frame, start_ns = int(position["frame"]), round(position.get("start_s", 0) * 1e9)
        time_ns = start_ns + round(position["time_s"] * 1e9)
        if frame not in (0, self._next_frame):  # joined late: the labels of the frames gone by are passed over
            self._table.due(0, start_ns)
            self._table.due(frame - 1, time_ns - _FRAME_NS)
        self._next_frame = frame + 1
        for label in self._table.due(frame, time_ns):
            self._announce(replace(label, stamp_ns=messages.stamp_of(message) + label.stamp_ns - time_ns))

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
