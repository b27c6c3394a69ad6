"""PyAV, loaded so that OpenCV can still open windows. Import `av` from here.

Both wheels bundle libxcb's extensions under the same file names, and the copy that is loaded first serves both. PyAV's
is tied to a libxcb of its own, with which OpenCV's first window hangs. OpenCV's does no harm to decoding.
"""

import contextlib
import ctypes
from pathlib import Path

import cv2

for _library in Path(cv2.__file__).parents[1].glob("opencv_*.libs/libxcb-*"):
    with contextlib.suppress(OSError):  # a server may lack X11, and then opens no window either
        ctypes.CDLL(str(_library))

import av  # noqa: E402

__all__ = ["av"]
