"""A window that shows pictures and hears what is done in it. Use it from the main thread alone."""

import itertools
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.desktop.monitors import Monitor
from ambient_gaze.desktop.session import announce_own_windows, has_display
from ambient_gaze.errors import InputError

ESCAPE = "\x1b"
_MOVING_MS, _SETTLING_S, _MOST_TRIES = 30, 0.7, 4
_ANNOUNCE_AFTER_S = (0.3, 1.5)
_SERIALS = itertools.count()


@dataclass(frozen=True, eq=False)
class Click:
    share: Array  # (2,): from 0 to 1 across the picture
    desktop_px: Array  # (2,)


@dataclass(frozen=True, eq=False)
class Input:
    key: str = ""  # pressed while this window had the focus
    clicks: tuple[Click, ...] = ()


class Window:
    """The picture is stretched over the whole window. Esc, Q and the close button set `closed`."""

    def __init__(self, title: str, fullscreen_on: Monitor | None = None, size_px: tuple[int, int] | None = None):
        if not has_display():
            raise InputError("cannot open a window: DISPLAY is not set, or names no X server that lets us in")
        # Qt must count pixels as the pointer and the monitors do, whatever scaling the desktop asks of it.
        os.environ.update(QT_SCALE_FACTOR="1", QT_SCREEN_SCALE_FACTORS="", QT_ENABLE_HIGHDPI_SCALING="0")
        os.environ.update(
            QT_AUTO_SCREEN_SCALE_FACTOR="0", **{"QT_QPA_PLATFORM": "xcb"} if sys.platform == "linux" else {}
        )
        self.title, self.fullscreen_on, self.closed = title, fullscreen_on, False
        self._size_px = size_px
        self._picture: Array | None = None
        self._clicks: list[Click] = []
        self._name, self._key, self._zoomed = "", "", False
        self._tries, self._filled_s = 0, 0.0
        self._announcements_s: list[float] = []

    @property
    def size_px(self) -> tuple[int, int]:
        """A picture of this size is shown pixel for pixel."""
        if self.fullscreen_on:
            return self.fullscreen_on.width_px, self.fullscreen_on.height_px
        width_px, height_px = self._rectangle_px()[2:] if self._picture is not None else (0, 0)
        return (width_px, height_px) if min(width_px, height_px) > 100 else self._size_px or (960, 540)

    def show(self, picture: Array | None = None) -> Input:
        """Show a new picture, or keep the last, and return what the person did meanwhile."""
        if picture is not None and not self.closed:
            if self._picture is None:
                self._open(picture)
            self._picture = picture
            cv2.imshow(self._name, picture)
        if self._picture is None:
            return Input()
        if self._announcements_s and time.monotonic() >= self._announcements_s[0]:
            del self._announcements_s[0]
            announce_own_windows()
        self._wait(1)
        key, self._key = self._key, ""
        if key in (ESCAPE, "q") or not self._rectangle_px()[2]:
            self.close()
        elif self._zoomed:  # the wheel zooms OpenCV's windows, which would misplace every target
            self._renew(self._picture)
        elif self.fullscreen_on:
            self._stay_on(self.fullscreen_on)
        clicks, self._clicks = tuple(self._clicks), []
        return Input(key, clicks)

    def move_to(self, fullscreen_on: Monitor | None) -> None:
        """Fill a monitor, or with None become an ordinary window."""
        self._size_px = self._size_px if self.fullscreen_on else self.size_px
        self.fullscreen_on = fullscreen_on
        if self._picture is not None:
            self._place(self._picture)

    def close(self) -> None:
        if self._picture is not None:
            _destroy(self._name)
        self._picture, self.closed = None, True

    def _wait(self, time_ms: int) -> None:
        """Let the window work, and keep a key that is pressed meanwhile."""
        if (code := cv2.waitKey(time_ms)) > 0:
            self._key = chr(code & 0xFF).lower()

    def _open(self, picture: Array) -> None:
        # Qt deletes a window some time after it is closed, and would take a new one of the same name with it.
        self._name, self._zoomed = f"{self.title} {next(_SERIALS)}", False
        try:
            cv2.namedWindow(self._name, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
        except cv2.error:
            raise InputError("this OpenCV cannot open windows: install opencv-python, not its headless build") from None
        cv2.setWindowTitle(self._name, self.title)
        cv2.setMouseCallback(self._name, self._on_mouse)
        cv2.imshow(self._name, picture)
        self._place(picture)

    def _renew(self, picture: Array) -> None:
        old_name, self._size_px = self._name, self._size_px if self.fullscreen_on else self.size_px
        self._open(picture)
        _destroy(old_name)

    def _place(self, picture: Array) -> None:
        self._announcements_s = [time.monotonic() + delay_s for delay_s in _ANNOUNCE_AFTER_S]
        if self.fullscreen_on:
            self._tries = 0
            self._fill(self.fullscreen_on)
        else:
            cv2.setWindowProperty(self._name, cv2.WND_PROP_FULLSCREEN, cv2.WINDOW_NORMAL)
            cv2.resizeWindow(self._name, *(self._size_px or (picture.shape[1], picture.shape[0])))

    def _fill(self, monitor: Monitor) -> None:
        """A window can only be told to fill the monitor that it is on, so it is moved there first."""
        cv2.setWindowProperty(self._name, cv2.WND_PROP_FULLSCREEN, cv2.WINDOW_NORMAL)
        self._wait(_MOVING_MS)
        cv2.resizeWindow(self._name, monitor.width_px, monitor.height_px)
        cv2.moveWindow(self._name, monitor.left_px, monitor.top_px)
        self._wait(_MOVING_MS)
        cv2.setWindowProperty(self._name, cv2.WND_PROP_FULLSCREEN, cv2.WINDOW_FULLSCREEN)
        self._tries, self._filled_s = self._tries + 1, time.monotonic()

    def _stay_on(self, monitor: Monitor) -> None:
        """A window manager may place a new window after we did, on another monitor."""
        astray = self._rectangle_px() != (monitor.left_px, monitor.top_px, monitor.width_px, monitor.height_px)
        if astray and self._tries < _MOST_TRIES and time.monotonic() - self._filled_s > _SETTLING_S:
            self._fill(monitor)

    def _rectangle_px(self) -> tuple[int, ...]:
        """Left, top, width and height on the desktop; all zero once the person has closed the window."""
        try:
            return tuple(cv2.getWindowImageRect(self._name))
        except cv2.error:
            return 0, 0, 0, 0

    def _on_mouse(self, event: int, x: int, y: int, *_: object) -> None:
        self._zoomed |= event in (cv2.EVENT_MOUSEWHEEL, cv2.EVENT_MOUSEHWHEEL)
        if event == cv2.EVENT_LBUTTONDOWN and self._picture is not None:
            share = np.array([x, y]) / self._picture.shape[1::-1]
            left_px, top_px, *size_px = self._rectangle_px()
            self._clicks.append(Click(share, np.array([left_px, top_px]) + share * size_px))


def _destroy(name: str) -> None:
    with suppress(cv2.error):  # the person has closed it already
        cv2.destroyWindow(name)
    cv2.waitKey(1)
