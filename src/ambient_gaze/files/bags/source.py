"""The session in a bag, in the order in which the live nodes would have got it."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label, LabelKind
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.errors import InputError
from ambient_gaze.files.bags.bag import Bag
from ambient_gaze.files.bags.message_types import POINT
from ambient_gaze.files.bags.messages import parse, stamp_ns_of, xyz_of
from ambient_gaze.files.bags.topics import choose_topics
from ambient_gaze.files.camera_info import camera_from_message, is_rectified
from ambient_gaze.files.images import DamagedImageError, image_from_message
from ambient_gaze.files.screen_file import screen_from_text
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.files.shot import Shot
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.screen import Screen

logger = logging.getLogger(__name__)


class BagSource:
    """A topic is left unread when `settings` names a file in its place."""

    def __init__(self, path: str | Path, settings: SourceSettings) -> None:
        self.bag = Bag(path)
        self.topics = choose_topics(self.bag, settings)
        self.rectified = is_rectified(self.topics.image)
        self.count = self.bag.topics[self.topics.image].count
        replaced = {"labels/": settings.labels, "screen/image": settings.stimulus}
        self._roles = {
            name: role
            for role, name in self.topics.others.items()
            if any(role.startswith(start) and not file for start, file in replaced.items())
        }
        self._info_topic = None if settings.camera_info else self.topics.camera_info
        self._calibrations: dict[tuple[int, int], Camera] = {}
        self._last_info: tuple[Any, ...] = ()
        self._foreign_frames: set[str] = set()
        if not (settings.labels or any(role.startswith("labels/") for role in self._roles.values())):
            self._hint_at_labels()

    def screen(self) -> Screen | None:
        name = self.topics.others.get("screen/description")
        for message in self.parsed(name):
            if message.data.strip():
                return screen_from_text(message.data, f"{self.bag.path}, {name}")
        return None

    def parsed(self, name: str | None) -> Iterator[Any]:
        """The messages of one topic that are whole."""
        for topic, _, content in self.bag.messages([name] if name else []):
            if (message := parse(content, topic.type)) is not None:
                yield message

    def __iter__(self) -> Iterator[Shot]:
        """A shot is held back until the next one, so that it has the labels and calibration that followed it."""
        if (first_info := next(self.parsed(self._info_topic), None)) is not None:
            self._note_calibration(first_info)
        shot, held, optical_frame = Shot(0, None), False, ""
        last_header_ns, clock_offset_ns = 0, 0
        for topic, log_ns, content in self.bag.messages({self.topics.image, self._info_topic or "", *self._roles}):
            message = parse(content, topic.type)
            if topic.name == self.topics.image:
                if held:
                    yield self._calibrated(shot)
                    shot = Shot(0, None)
                header_ns = 0 if message is None else stamp_ns_of(message)
                if header_ns not in (0, last_header_ns):  # where a driver gives no stamps, the recorder's clock serves
                    last_header_ns, clock_offset_ns = header_ns, header_ns - log_ns
                shot.stamp_ns, shot.image, held = log_ns + clock_offset_ns, self._image(topic.name, message), True
                shot.logged_ns = log_ns
                optical_frame = optical_frame if message is None else message.header.frame_id
            elif message is None:
                logger.warning("%s: a damaged message on %s is left out", self.bag.path, topic.name)
            elif topic.name == self._info_topic:
                self._note_calibration(message)
            else:
                self._add(shot, topic.name, message, stamp_ns_of(message) or log_ns + clock_offset_ns, optical_frame)
        if held:
            yield self._calibrated(shot)

    def _add(self, shot: Shot, name: str, message: Any, stamp_ns: int, optical_frame: str) -> None:
        kind, frame_id = self._roles[name].removeprefix("labels/"), message.header.frame_id
        if kind == "screen/image":
            if (image := self._image(name, message)) is not None:
                shot.shown.append(ScreenImage(stamp_ns, image))
        elif kind != "target":
            shot.labels.append(Label(stamp_ns, cast(LabelKind, kind), xyz_of(message.point)[:2]))
        elif frame_id in ("", optical_frame) or not optical_frame:
            shot.labels.append(Label(stamp_ns, "target", xyz_of(message.point)))
        elif frame_id not in self._foreign_frames:
            self._foreign_frames.add(frame_id)
            logger.warning("targets in frame %r are left out: only those in %r can be used", frame_id, optical_frame)

    def _image(self, name: str, message: Any) -> Array | None:
        try:
            return None if message is None else image_from_message(message)
        except DamagedImageError:
            return None
        except InputError as error:
            raise InputError(f"{self.bag.path}, {name}: {error}") from None

    def _note_calibration(self, message: Any) -> None:
        sizes = (message.width, message.height, message.roi, message.binning_x, message.binning_y)
        values = (*sizes, *(part.tobytes() for part in (message.k, message.d, message.p)))
        if values == self._last_info:
            return
        self._last_info = values
        try:
            camera = camera_from_message(message, self.rectified)
        except InputError as error:
            raise InputError(f"{self.bag.path}, {self._info_topic}: {error}; --camera-info replaces it") from None
        if camera:
            self._calibrations[camera.height_px, camera.width_px] = camera

    def _calibrated(self, shot: Shot) -> Shot:
        if shot.image is not None and self._calibrations:
            height, width = shot.image.shape[:2]
            shot.calibration = self._calibrations.get((height, width)) or next(reversed(self._calibrations.values()))
        return shot

    def _hint_at_labels(self) -> None:
        known = set(self.topics.others.values())
        for topic in self.bag.topics.values():
            if topic.type == POINT and topic.count and topic.name not in known and "gaze/" not in topic.name:
                logger.warning("no labels in the bag; if they are on %s, pass --remap labels/click:=TOPIC", topic.name)
