"""The size and layout of the monitors, as the system reports them."""

import logging
from dataclasses import dataclass

import numpy as np
import screeninfo

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.screen import Screen

TYPICAL_DIAGONAL_M = 0.6096  # 24 inches
# Projectors and televisions report their aspect ratio (16 x 9 cm, 160 x 90 cm) in place of a size.
_NOT_SIZES_MM = {(16, 9), (16, 10), (160, 90), (160, 100), (1600, 900), (1600, 1000)}


@dataclass(frozen=True)
class Monitor:
    """Pixels are the desktop's, in which the pointer moves; under display scaling they are not the panel's."""

    name: str
    left_px: int  # negative for a monitor left of the desktop's origin
    top_px: int
    width_px: int
    height_px: int
    size_m: tuple[float, float] | None = None  # None where the system does not know
    primary: bool = False

    def screen(self) -> Screen:
        size_m = self.size_m
        if size_m is None:
            pixel_m = TYPICAL_DIAGONAL_M / float(np.hypot(self.width_px, self.height_px))
            size_m = (self.width_px * pixel_m, self.height_px * pixel_m)
            logging.getLogger(__name__).warning(
                "monitor %s does not report its size, so 24 inches are assumed; a screen file can give it", self.name
            )
        return Screen(self.width_px, self.height_px, *size_m)

    def to_screen_px(self, desktop_px: Array, screen: Screen) -> Array | None:
        """A desktop point in the pixels of `screen`, whatever its resolution; None if it is on another monitor."""
        share = (desktop_px - np.array([self.left_px, self.top_px])) / (self.width_px, self.height_px)
        return share * screen.size_px if ((share >= 0) & (share < 1)).all() else None


def list_monitors() -> list[Monitor]:
    """The lit monitors, the primary one first."""
    try:
        found = screeninfo.get_monitors()
    except screeninfo.ScreenInfoError:
        return []
    monitors = [
        Monitor(each.name or str(number), each.x, each.y, each.width, each.height, _size_m(each), bool(each.is_primary))
        for number, each in enumerate(found)
    ]
    return sorted(monitors, key=lambda monitor: not monitor.primary)


def find_monitor(name: str = "") -> Monitor | None:
    """The monitor of this name. With no name it is the primary one, or None on a machine with none."""
    monitors = list_monitors()
    named = [monitor for monitor in monitors if name in ("", monitor.name)]
    if name and not named:
        known = ", ".join(f"{each.name} ({each.width_px}x{each.height_px})" for each in monitors) or "none"
        raise InputError(f"there is no monitor named {name!r}; the system has: {known}")
    return named[0] if named else None


def _size_m(monitor: screeninfo.Monitor) -> tuple[float, float] | None:
    short_mm, long_mm = sorted((monitor.width_mm or 0, monitor.height_mm or 0))
    if short_mm <= 0 or (long_mm, short_mm) in _NOT_SIZES_MM:
        return None
    # A monitor turned on its side still reports the size that it has when upright.
    return (long_mm / 1000, short_mm / 1000) if monitor.width >= monitor.height else (short_mm / 1000, long_mm / 1000)
