"""What the graphical session lets a program see."""

import os
import sys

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
