"""A camera device that may be unplugged and plugged in again."""

import sys
import time
from pathlib import Path

import cv2

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.files.images import DamagedImageError

_STABLE_NAMES = Path("/dev/v4l/by-id")
_MOST_DAMAGED_IN_A_ROW = 30  # after a second of them, opening the camera again may help


class Webcam:
    def __init__(self, source: str, size_px: tuple[int, int], rate_hz: float) -> None:
        self._device = f"/dev/video{source}" if source.isdecimal() and sys.platform == "linux" else source
        self._wishes = {
            cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),  # uncompressed, USB 2 carries 720p at 10 Hz only
            cv2.CAP_PROP_FRAME_WIDTH: size_px[0],
            cv2.CAP_PROP_FRAME_HEIGHT: size_px[1],
            cv2.CAP_PROP_FPS: rate_hz,
            cv2.CAP_PROP_BUFFERSIZE: 2,
        }
        self._capture: cv2.VideoCapture | None = None
        self._damaged_in_a_row = 0

    def read(self) -> tuple[Array, int]:
        """The next BGR picture and its age in nanoseconds. After an InputError, the next call opens it again.

        A DamagedImageError costs one picture, and leaves the camera open.
        """
        self._capture = self._capture or self._open()
        try:
            delivered, image = self._capture.read()
        except cv2.error:  # an empty MJPEG buffer
            delivered, image = True, None
        if image is None or not (delivered and image.size):
            self._damaged_in_a_row += 1
            if delivered and self._damaged_in_a_row <= _MOST_DAMAGED_IN_A_ROW:
                raise DamagedImageError("the camera gave an empty picture")
            self.close()
            raise InputError(f"camera {self._device} gives no pictures: plug it in again, or close what else uses it")
        self._damaged_in_a_row = 0
        age_s = time.monotonic() - self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000  # V4L2 stamps on this clock
        return image, round(age_s * 1e9) if 0 < age_s < 1 else 0

    def close(self) -> None:
        if self._capture:
            self._capture.release()
        self._capture, self._damaged_in_a_row = None, 0

    def _open(self) -> cv2.VideoCapture:
        if self._device.isdecimal():
            capture = cv2.VideoCapture(int(self._device))
        elif Path(self._device).exists():
            capture = cv2.VideoCapture(str(Path(self._device).resolve()), cv2.CAP_V4L2)
        else:
            raise InputError(f"there is no camera at {self._device}: plug it in, or set source to another or to a file")
        if not capture.isOpened():
            raise InputError(f"cannot open camera {self._device}: close what else uses it, and be in the video group")
        for setting, value in self._wishes.items():
            capture.set(setting, value)
        # Plugged in again, the same camera may get another number, and another camera may get this one.
        device = Path(self._device).resolve()
        self._device = next((str(name) for name in _STABLE_NAMES.glob("*") if name.resolve() == device), self._device)
        return capture
