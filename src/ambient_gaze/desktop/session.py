"""What the graphical session lets a program see."""

import os
import sys
from contextlib import closing, suppress

from ambient_gaze.errors import InputError


def has_display() -> bool:
    """Whether a window can open. Qt would end the whole process on finding that it cannot."""
    if sys.platform != "linux":
        return True
    if not os.environ.get("DISPLAY"):
        return False
    from Xlib import display, error  # only desktops need it

    try:
        display.Display().close()
    except (error.DisplayError, error.ConnectionClosedError, OSError):
        return False
    return True


def announce_own_windows() -> None:
    """Tell this process's visible windows that they are on screen.

    On a busy machine OpenCV's Qt misses that news about one time in ten, and then never paints the window.
    """
    if sys.platform != "linux":
        return
    from Xlib import X, display, error, protocol

    with closing(display.Display()) as server:
        owner, waiting = server.intern_atom("_NET_WM_PID"), [server.screen().root]
        while waiting:
            with suppress(error.XError):  # any window may close meanwhile
                window = waiting.pop()
                if window.get_attributes().map_state != X.IsViewable:
                    continue
                if (process := window.get_full_property(owner, X.AnyPropertyType)) is None:
                    waiting += window.query_tree().children
                elif list(process.value) == [os.getpid()]:
                    window.send_event(protocol.event.MapNotify(event=window, window=window, override=0))
        server.sync()


def is_wayland() -> bool:
    return os.environ.get("XDG_SESSION_TYPE") == "wayland" or bool(os.environ.get("WAYLAND_DISPLAY"))


def require_open_desktop(what: str) -> None:
    """Refuse, with the way out, where `what` (such as "clicks in other windows") is hidden from us."""
    if is_wayland():
        raise InputError(
            f"Wayland hides {what} from programs: log in to an X11 session, or teach in the window of "
            "`ambient-gaze calibrate` or `ambient-gaze run --view`, where clicks always work"
        )
    if not has_display():
        raise InputError(f"cannot read {what}: DISPLAY names no X server; start this from a desktop session")
