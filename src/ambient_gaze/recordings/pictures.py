"""Videos and folders of images, as streams of stamped pictures."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.recordings.frames import turn_image
from ambient_gaze.recordings.images import DamagedImageError, decode_image
from ambient_gaze.recordings.limits import check_image_size
from ambient_gaze.recordings.paths import IMAGE_SUFFIXES, natural_order
from ambient_gaze.recordings.pyav import av

# A tag that is not UTF-8 must not keep a video from opening. From version 19 on, PyAV sees to that itself.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}


@dataclass(frozen=True, eq=False)
class Picture:
    stamp_ns: int  # from 0 at the first picture, and always rising
    image: Array | None  # uint8 BGR or grey; None for a damaged one, which keeps its place in the count


class Pictures(ABC):
    """Each iteration starts again from the first picture."""

    count: int | None  # as far as it is known beforehand
    rate_hz: float
    pixel_aspect = 1.0  # a pixel's width over its height

    @abstractmethod
    def __iter__(self) -> Iterator[Picture]: ...


def open_pictures(path: str | Path, folder_rate_hz: float = 30.0) -> Pictures:
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist")
    return ImageFolder(path, folder_rate_hz) if path.is_dir() else Video(path)


class ImageFolder(Pictures):
    """Images in the order of the numbers in their names: 1, 2, 10."""

    def __init__(self, path: Path, rate_hz: float) -> None:
        files = (file for file in path.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != ".")
        self._files = sorted(files, key=natural_order)
        if not self._files:
            raise InputError(f"{path} holds no images and no bag; give a video, a folder of images or a bag")
        self.count, self.rate_hz = len(self._files), rate_hz

    def __iter__(self) -> Iterator[Picture]:
        for index, file in enumerate(self._files):
            try:
                image = decode_image(file.read_bytes())
            except DamagedImageError:
                image = None
            except (InputError, OSError) as error:
                raise InputError(f"{file}: {error}") from None
            yield Picture(round(index * 1e9 / self.rate_hz), image)


class Video(Pictures):
    """Stamps are the file's own, so a variable frame rate is kept; a rotation tag is applied as a player would."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise InputError(f"{path} holds no video")
            stream = container.streams.video[0]
            check_image_size(stream.width, stream.height)
            self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
            self.rate_hz = float(stream.average_rate or stream.guessed_rate or 30)
            self.count = stream.frames or None
            if self.count and stream.duration and stream.time_base:  # a trimmed file keeps frames that it does not show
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
            image = to_bgr.reformat(frame, format="bgr24", threads=1).to_ndarray()
            yield Picture(stamp_ns, None if frame.is_corrupt else turn_image(image, -frame.rotation % 360))

    def _decode(self) -> Iterator[av.VideoFrame | None]:
        with self._open() as container:
            stream = container.streams.video[0]
            stream.thread_count = 1  # threads cost more CPU time in all than they save
            try:
                for packet in container.demux(stream):
                    try:
                        yield from stream.decode(packet)
                    except av.FFmpegError:
                        yield None
            except av.FFmpegError as error:
                raise InputError(f"{self._path} is damaged part of the way through: {error.strerror}") from None

    def _open(self) -> av.container.InputContainer:
        try:  # an absolute path is never taken for a URL, and a playlist in it may name local files only
            return av.open(str(self._path.absolute()), options={"protocol_whitelist": "file"}, **_ANY_TAGS)
        except av.FFmpegError as error:
            raise InputError(f"{self._path} cannot be read as a video: {error.strerror}") from None
