"""A session as a bag, under the standard topic names."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.files.bags import messages
from ambient_gaze.files.bags.message_types import COMPRESSED_IMAGE
from ambient_gaze.files.bags.writer import BagWriter
from ambient_gaze.files.recording import Moment
from ambient_gaze.files.screen_file import screen_to_text
from ambient_gaze.files.settings import OPTICAL_FRAME, RecordSettings
from ambient_gaze.files.truth import Series
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.screen import Screen

_FLUSH_EVERY_FRAMES = 100


class SessionWriter(BagWriter):
    def __init__(self, path: str | Path, settings: RecordSettings) -> None:
        super().__init__(path, compress=settings.image_format == "raw")
        self._settings = settings
        self._suffix = "" if settings.image_format == "raw" else "/compressed"
        self.image_topic = f"/camera/image_raw{self._suffix}"
        self._last_shown: tuple[Array, Any] | None = None

    def image_message(self, frame: Frame, frame_id: str, as_sent: tuple[str, Array] | None = None) -> Any:
        """The slow part of writing a frame, which any thread may do.

        `as_sent` is the format and content of a picture that came compressed, and is kept as it is.
        """
        head = messages.header(frame.stamp_ns, frame_id)
        if as_sent and self._suffix:
            return messages.build(COMPRESSED_IMAGE, head, *as_sent)
        return messages.image_message(head, frame.image, self._settings)

    def write_frame(self, image_message: Any, camera: Camera, log_time_ns: int) -> None:
        if not camera.is_assumed:  # an assumption must not pass for a calibration
            self.write("/camera/camera_info", messages.camera_message(image_message.header, camera), log_time_ns)
        self.write(self.image_topic, image_message, log_time_ns)

    def write_shown(self, shown: ScreenImage, log_time_ns: int) -> None:
        head = messages.header(shown.stamp_ns, "screen")
        if not (self._last_shown and np.array_equal(self._last_shown[0], shown.image)):
            self._last_shown = shown.image, messages.image_message(head, shown.image, self._settings)
        self._last_shown[1].header = head
        self.write(f"/screen/image{self._suffix}", self._last_shown[1], log_time_ns)

    def write_recording(self, moments: Iterable[Moment], screen: Screen | None, truth: Mapping[str, Series]) -> None:
        """What belongs to a frame follows it, as it does when the nodes play a file."""
        start_ns = None
        for moment in moments:
            if start_ns is None:
                start_ns = moment.stamp_ns
                text = messages.build("std_msgs/msg/String", screen_to_text(screen) if screen else "")
                self.write("/screen/description", text, start_ns, latched=True)
            log_time_ns = start_ns + round(moment.elapsed_s * 1e9)
            if moment.frame:
                self.write_frame(self.image_message(moment.frame, OPTICAL_FRAME), moment.frame.camera, log_time_ns)
            for shown in moment.shown:
                self.write_shown(shown, log_time_ns)
            for label in moment.labels:
                self.write(f"/labels/{label.kind}", _message(label.kind, label.stamp_ns, label.point), log_time_ns)
            for kind, series in truth.items():
                for row, stamp_ns in series.schedule.due(moment.index, moment.stamp_ns):
                    self.write(f"/truth/{kind}", _message(kind, stamp_ns, series.values[row]), log_time_ns)
            if moment.index % _FLUSH_EVERY_FRAMES == 0:
                self.flush()


def _message(kind: str, stamp_ns: int, values: Array) -> Any:
    head = messages.header(stamp_ns, "screen_pixels" if len(values) == 2 else OPTICAL_FRAME)
    if kind == "head":
        return messages.pose_message(head, values[:3], values[3:])
    if kind == "distance":
        return messages.build("sensor_msgs/msg/Range", head, 0, 0.0, 0.0, np.inf, values[0], 0.0)
    return messages.point_message(head, values)
