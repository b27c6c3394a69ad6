"""A recorded session, frame by frame, whether it is kept as a video, a folder of images or a bag."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ambient_gaze.geometry.camera import Frame
from ambient_gaze.labels.label import Label
from ambient_gaze.recordings.camera_info import read_camera
from ambient_gaze.recordings.frames import FrameMaker
from ambient_gaze.recordings.label_table import read_labels
from ambient_gaze.recordings.pictures import open_pictures
from ambient_gaze.recordings.screen_file import read_screen
from ambient_gaze.recordings.settings import SourceSettings
from ambient_gaze.saliency.maps import ScreenImage

logger = logging.getLogger(__name__)
START_NS = 1_000_000_000  # the stamp of a video's first frame, since to ROS a stamp of zero means none


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame of the input, and what has come since the one before it."""

    index: int
    stamp_ns: int
    elapsed_s: float
    frame: Frame | None  # None if it is damaged
    labels: list[Label]
    shown: list[ScreenImage]


class Recording:
    def __init__(self, path: str | Path, settings: SourceSettings) -> None:
        self.path, self.damaged_frames = Path(path), 0
        self._pictures = open_pictures(path, settings.folder_rate_hz)
        self.frame_count = self._pictures.count
        self.screen = read_screen(settings.screen) if settings.screen not in ("", "none") else None
        camera = read_camera(settings.camera_info) if settings.camera_info not in ("", "none") else None
        self._frames = FrameMaker(settings, camera)
        self._labels = read_labels(settings.labels) if settings.labels not in ("", "none") else None

    def __iter__(self) -> Iterator[Moment]:
        for index, picture in enumerate(self._pictures):
            stamp_ns = START_NS + picture.stamp_ns
            frame = None if picture.image is None else self._frames.frame(stamp_ns, picture.image)
            labels = self._labels.due(index, stamp_ns) if self._labels else []
            yield Moment(index, stamp_ns, picture.stamp_ns / 1e9, frame, labels, [])
