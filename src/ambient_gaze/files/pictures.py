"""Videos and folders of images, as streams of stamped pictures."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.files.camera_info import square_pixel_size
from ambient_gaze.files.image_names import clock_times_ns, in_order
from ambient_gaze.files.images import DamagedImageError, decode_image
from ambient_gaze.files.paths import IMAGE_SUFFIXES
from ambient_gaze.files.pyav import av

# A tag that is not UTF-8 must not keep a video from opening. From version 19 on, PyAV sees to that itself.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
_USUAL_RATE_HZ = 30.0
_MISSING_FRAMES_TOLERATED = 3  # containers differ in how they count the ends


@dataclass(frozen=True, eq=False)
class Picture:
    stamp_ns: int  # from 0 at the first picture, and always rising
    image: Array | None  # uint8 BGR or grey; None for a damaged one, which keeps its place in the count


class Pictures(ABC):
    """Each iteration starts again from the first picture."""

    count: int | None  # as far as it is known beforehand
    rate_hz: float
    start_ns = 0  # the first picture's time since 1970, where that is known

    @abstractmethod
    def __iter__(self) -> Iterator[Picture]: ...


def open_pictures(path: str | Path, folder_rate_hz: float = 0.0) -> Pictures:
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    return ImageFolder(path, folder_rate_hz) if path.is_dir() else Video(path)


class ImageFolder(Pictures):
    """With no rate given, the images have the times in their names, if a clock named them."""

    def __init__(self, path: Path, rate_hz: float) -> None:
        files = [file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
        if not files:
            raise InputError(f"{path} holds no images and no bag; give a video, a folder of images or a bag")
        self._files, self.count = in_order(files), len(files)
        if not rate_hz and (times_ns := clock_times_ns(self._files)):
            self.start_ns = times_ns[0]
            self._stamps_ns = [time_ns - self.start_ns for time_ns in times_ns]
            self.rate_hz = 1e9 / float(np.median(np.diff(self._stamps_ns)))
        else:
            self.rate_hz = rate_hz or _USUAL_RATE_HZ
            self._stamps_ns = [round(index * 1e9 / self.rate_hz) for index in range(len(files))]

    def __iter__(self) -> Iterator[Picture]:
        for file, stamp_ns in zip(self._files, self._stamps_ns, strict=True):
            try:
                image = decode_image(file.read_bytes())
            except DamagedImageError:
                image = None
            except (InputError, OSError) as error:
                raise InputError(f"{file}: {error}") from None
            yield Picture(stamp_ns, image)


class Video(Pictures):
    """As a player shows it: at its own times, with square pixels, and turned or mirrored as its tag says."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with open_video(self._path) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise InputError(f"{path} holds no video")
            stream = container.streams.video[0]
            self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
            square_pixel_size(stream.width, stream.height, self._pixel_aspect)  # refuses one that is too large
            self.rate_hz = float(stream.average_rate or stream.guessed_rate or _USUAL_RATE_HZ)
            self.count = stream.frames or None
            # A trimmed MP4 keeps frames that it does not show. An AVI's duration is only that of what is left of it.
            if self.count and stream.duration and stream.time_base and container.format.name != "avi":
                self.count = min(self.count, round(float(stream.duration * stream.time_base) * self.rate_hz))

    def __iter__(self) -> Iterator[Picture]:
        to_bgr, period_ns = av.video.reformatter.VideoReformatter(), round(1e9 / self.rate_hz)
        origin_ns, stamp_ns = None, -period_ns
        for frame in self._decode():
            last_ns, stamp_ns = stamp_ns, stamp_ns + period_ns
            if frame is None:
                yield Picture(stamp_ns, None)
                continue
            if frame.pts is not None and (tick_s := frame.time_base):
                own_ns = frame.pts * tick_s.numerator * 10**9 // tick_s.denominator
                origin_ns = own_ns - stamp_ns if origin_ns is None else origin_ns
                stamp_ns = own_ns - origin_ns if own_ns - origin_ns > last_ns else stamp_ns
            width_px, height_px = square_pixel_size(frame.width, frame.height, self._pixel_aspect)
            image = to_bgr.reformat(frame, width_px, height_px, "bgr24", threads=1).to_ndarray()
            yield Picture(stamp_ns, None if frame.is_corrupt else _as_displayed(image, frame))

    def _decode(self) -> Iterator[av.VideoFrame | None]:
        with open_video(self._path) as container:
            stream, reached_s = container.streams.video[0], 0.0
            stream.thread_count = 1  # threads cost more CPU time in all than they save
            try:
                for packet in container.demux():  # the sound too, which may be what gives the file its length
                    if (ticks := packet.pts or packet.dts) and packet.time_base:
                        reached_s = max(reached_s, float((ticks + (packet.duration or 0)) * packet.time_base))
                    if packet.stream.index == stream.index:
                        try:
                            yield from stream.decode(packet)
                        except av.FFmpegError:
                            yield None
            except av.FFmpegError as error:
                raise InputError(f"{self._path} is damaged part of the way through: {error.strerror}") from None
            stated_s = max((container.duration or 0) / av.time_base, (self.count or 0) / self.rate_hz)
        if reached_s and reached_s < stated_s - _MISSING_FRAMES_TOLERATED / self.rate_hz:
            logging.getLogger(__name__).warning(
                "%s is cut short: it ends after %.1f of its %.1f s", self._path, reached_s, stated_s
            )


def open_video(path: Path) -> av.container.InputContainer:
    try:  # an absolute path is never taken for a URL, and a playlist in it may name local files only
        return av.open(str(path.absolute()), options={"protocol_whitelist": "file"}, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as a video: {error.strerror}") from None


def _as_displayed(image: Array, frame: av.VideoFrame) -> Array:
    """FFmpeg's display matrix shows the pixel (x, y) at (ax + cy, bx + dy). Its angle alone would lose a mirror."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return image
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()
    across, down = a, d
    if abs(b) > abs(a):
        image, across, down = cv2.transpose(image), c, b
    if across < 0:
        image = cv2.flip(image, 1)
    return cv2.flip(image, 0) if down < 0 else image
