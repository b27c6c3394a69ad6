"""Clicks made anywhere on an X11 desktop. The server is asked for button presses alone, so keys never reach us."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from Xlib import X, display, error
from Xlib.ext import record
from Xlib.protocol import rq

from ambient_gaze.arrays import Array
from ambient_gaze.desktop.monitors import Monitor
from ambient_gaze.desktop.session import require_open_desktop
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.screen import Screen

_BUTTONS = (X.Button1, X.Button2, X.Button3)  # higher numbers are the wheel and "back", used while looking elsewhere
_PRESSES_ONLY = {
    **dict.fromkeys(("core_requests", "core_replies", "delivered_events", "errors"), (0, 0)),
    **dict.fromkeys(("ext_requests", "ext_replies"), (0, 0, 0, 0)),
    **dict.fromkeys(("client_started", "client_died"), False),
    "device_events": (X.ButtonPress, X.ButtonPress),
}


class DesktopClicks:
    """Calls `on_click` at once, from a thread of its own, with each click on `monitor` in the pixels of `screen`."""

    def __init__(self, monitor: Monitor | None, screen: Screen | None, on_click: Callable[[Array], None]) -> None:
        require_open_desktop("clicks in other windows")
        if monitor is None or screen is None:
            raise InputError("desktop clicks need a monitor and a screen: set screen to auto or to a screen file")
        self._monitor, self._screen, self._on_click = monitor, screen, on_click
        try:  # recording blocks its connection, so it is ended through a second one
            self._control, self._feed = display.Display(), display.Display()
        except error.DisplayError as fault:
            raise InputError(f"desktop clicks need an X11 display: {fault}") from None
        if not self._feed.has_extension("RECORD"):
            raise InputError("this X server lacks the RECORD extension: teach with `ambient-gaze calibrate` instead")
        self._context = self._feed.record_create_context(0, [record.AllClients], [_PRESSES_ONLY])
        self._listening = threading.Event()
        self._thread = threading.Thread(
            target=self._feed.record_enable_context, args=(self._context, self._on_reply), daemon=True
        )
        self._thread.start()
        self._listening.wait(5)

    def close(self) -> None:
        self._control.record_disable_context(self._context)
        self._control.sync()  # the server may drop the last request of a connection that closes
        self._thread.join()
        self._control.close()
        self._feed.close()

    def _on_reply(self, reply: Any) -> None:
        self._listening.set()
        events = reply.data if reply.category == record.FromServer else b""
        while events:
            press, events = rq.EventField("").parse_binary_value(events, self._feed.display, None, None)
            point_px = self._monitor.to_screen_px(np.array([press.root_x, press.root_y]), self._screen)
            if press.detail in _BUTTONS and point_px is not None:
                self._on_click(point_px)
