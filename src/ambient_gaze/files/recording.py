"""A recorded session, frame by frame, whether it is kept as a video, a folder of images or a bag."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.errors import InputError
from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.frames import FrameMaker
from ambient_gaze.files.label_table import read_labels
from ambient_gaze.files.paths import is_bag
from ambient_gaze.files.pictures import Pictures, open_pictures
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.files.settings import SourceSettings, known_mirroring
from ambient_gaze.files.shot import Shot
from ambient_gaze.files.stimulus import Stimulus
from ambient_gaze.geometry.camera import Frame

if TYPE_CHECKING:
    from ambient_gaze.files.bags.source import BagSource

ReadT = TypeVar("ReadT")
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
    """Iterate over it for its moments. What had to be left out is counted."""

    def __init__(self, path: str | Path, settings: SourceSettings | None = None) -> None:
        self.path, self.settings = Path(path), settings or SourceSettings.checked({})
        self.bag: BagSource | None = None
        self.damaged_frames = self.labels_after_the_end = 0
        settings = self.settings
        if is_bag(path):
            from ambient_gaze.files.bags import source  # a video does not wait for the bag libraries to load

            self.bag = source.BagSource(path, settings)
        self._source = self.bag or open_pictures(path, settings.folder_rate_hz)
        self.frame_count = self._source.count
        self.screen = self.bag.screen() if self.bag and not settings.screen else _read(read_screen, settings.screen)
        rectified = bool(self.bag and self.bag.rectified)
        self._calibration = _read(lambda file: read_camera(file, rectified), settings.camera_info)
        self._labels = _read(read_labels, settings.labels)
        self._stimulus = _read(lambda _: Stimulus(settings, self.screen), settings.stimulus)
        self._frames = FrameMaker(settings)

    @property
    def mirrored(self) -> bool | None:
        return known_mirroring(self.settings.mirrored, from_a_bag=self.bag is not None)

    def __iter__(self) -> Iterator[Moment]:
        index, elapsed_ns, last_ns, self.damaged_frames = -1, 0, None, 0
        waiting: list[Label] = []  # the labels of a damaged frame go with the next whole one
        by_recorder = False  # a table's times are on the clock of a bag's recorder, and not on the camera's
        for index, shot in enumerate(self._shots()):
            stamp_ns = shot.stamp_ns
            elapsed_ns += 0 if last_ns is None else max(0, stamp_ns - last_ns)  # a looped bag sets its stamps back
            last_ns = stamp_ns
            self._frames.calibration = self._calibration or shot.calibration
            frame = None if shot.image is None else self._frames.frame(stamp_ns, shot.image)
            self.damaged_frames += frame is None
            if index == 0 and self._labels and shot.logged_ns:
                by_recorder = self._labels.schedule.follows(shot.logged_ns, stamp_ns)
            now_ns = shot.logged_ns if by_recorder and shot.logged_ns else stamp_ns
            waiting += self._labels.due(index, now_ns) if self._labels else shot.labels
            if self._stimulus and (shown := self._stimulus.at(elapsed_ns, stamp_ns)):
                shot.shown.append(shown)
            yield Moment(index, stamp_ns, elapsed_ns / 1e9, frame, waiting if frame else [], shot.shown)
            waiting = [] if frame else waiting
        self._report(index + 1)

    def _shots(self) -> Iterator[Shot]:
        if isinstance(self._source, Pictures):
            start_ns = self._source.start_ns or START_NS
            return (Shot(start_ns + picture.stamp_ns, picture.image) for picture in self._source)
        return iter(self._source)

    def _report(self, frames: int) -> None:
        if frames == self.damaged_frames:
            raise InputError(f"{self.path} has no frame that can be read ({frames} damaged)")
        if self.damaged_frames:
            logger.warning("%d of %d frames are damaged and were dropped", self.damaged_frames, frames)
        self.labels_after_the_end = self._labels.schedule.remaining if self._labels else 0


def _read(reader: Callable[[str], ReadT], path: str) -> ReadT | None:
    return None if path in ("", "none") else reader(path)
