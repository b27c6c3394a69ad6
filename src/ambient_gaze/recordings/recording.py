"""A recorded session, frame by frame, whether it is kept as a video, a folder of images or a bag."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.labels.label import Label
from ambient_gaze.recordings.camera_info import read_camera
from ambient_gaze.recordings.frames import FrameMaker
from ambient_gaze.recordings.label_table import read_labels
from ambient_gaze.recordings.paths import is_bag
from ambient_gaze.recordings.pictures import open_pictures
from ambient_gaze.recordings.screen_file import read_screen
from ambient_gaze.recordings.settings import SourceSettings
from ambient_gaze.recordings.shot import Shot
from ambient_gaze.saliency.maps import ScreenImage
from ambient_gaze.saliency.stimulus import Stimulus

if TYPE_CHECKING:
    from ambient_gaze.recordings.bag_source import BagSource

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
    """Iterate over it for its moments. What had to be left out is counted, and logged at the end."""

    def __init__(self, path: str | Path, settings: SourceSettings | None = None) -> None:
        self.path, self.settings = Path(path), settings or SourceSettings.checked({})
        self.bag: BagSource | None = None
        self.damaged_frames = 0
        settings = self.settings
        if is_bag(path):
            from ambient_gaze.recordings import bag_source  # a video does not wait for the bag libraries to load

            self.bag = bag_source.BagSource(path, settings)
        self._source = self.bag or open_pictures(path, settings.folder_rate_hz)
        self.frame_count = self._source.count
        self.screen = self.bag.screen() if self.bag and not settings.screen else _read(read_screen, settings.screen)
        self._calibration = _read(read_camera, settings.camera_info)
        self._labels = _read(read_labels, settings.labels)
        self._stimulus = _read(lambda _: Stimulus(settings, self.screen), settings.stimulus)
        self._frames = FrameMaker(settings)

    def __iter__(self) -> Iterator[Moment]:
        index, elapsed_ns, last_ns, off_screen, self.damaged_frames = -1, 0, None, 0, 0
        waiting: list[Label] = []  # the labels of a damaged frame go with the next whole one
        for index, shot in enumerate(self._shots()):
            stamp_ns = shot.stamp_ns
            elapsed_ns += 0 if last_ns is None else max(0, stamp_ns - last_ns)  # a looped bag sets its stamps back
            last_ns = stamp_ns
            self._frames.calibration = self._calibration or shot.calibration
            frame = None if shot.image is None else self._frames.frame(stamp_ns, shot.image)
            self.damaged_frames += frame is None
            labels = self._labels.due(index, stamp_ns) if self._labels else shot.labels
            usable = [label for label in labels if label.kind == "target" or self._on_screen(label.point)]
            off_screen += len(labels) - len(usable)
            if self._stimulus and (shown := self._stimulus.at(elapsed_ns, stamp_ns)):
                shot.shown.append(shown)
            waiting += usable
            yield Moment(index, stamp_ns, elapsed_ns / 1e9, frame, waiting if frame else [], shot.shown)
            waiting = [] if frame else waiting
        self._report(index + 1, off_screen)

    def _shots(self) -> Iterator[Shot]:
        for each in self._source:
            yield each if isinstance(each, Shot) else Shot(START_NS + each.stamp_ns, each.image)

    def _on_screen(self, point_px: Array) -> bool:
        return self.screen is not None and bool(((point_px >= 0) & (point_px <= self.screen.size_px)).all())

    def _report(self, frames: int, off_screen: int) -> None:
        if frames == self.damaged_frames:
            raise InputError(f"{self.path} has no frame that can be read ({frames} damaged)")
        if self.damaged_frames:
            logger.warning("%d of %d frames are damaged and were dropped", self.damaged_frames, frames)
        if not self.bag and self.frame_count and frames < 0.98 * self.frame_count - 2:
            logger.warning("%s gave %d of its %d frames; is it cut short?", self.path, frames, self.frame_count)
        if off_screen and self.screen:
            size = f"{self.screen.width_px}x{self.screen.height_px}"
            logger.warning("%d labels lie off the %s screen and were left out", off_screen, size)
        elif off_screen:
            logger.warning("%d labels are points on a screen and were left out: pass --screen", off_screen)
        if self._labels and self._labels.remaining:
            logger.warning("%d labels come after the last frame and were left out", self._labels.remaining)


def _read(reader: Callable[[str], ReadT], path: str) -> ReadT | None:
    return None if path in ("", "none") else reader(path)
