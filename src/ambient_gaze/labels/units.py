"""Points that cannot be what they are given as, since their unit is another."""

import numpy as np

from ambient_gaze.arrays import Array

CORNER_PX = 4.0  # fractions of a screen, or metres on it, read as pixels this near to its origin
FARTHEST_TARGET_M = 50.0  # millimetres or pixels, read as metres, lie beyond it
NOT_PIXELS = f"within {CORNER_PX:.0f} px of the screen's origin; give pixels, and not fractions of the screen or metres"
NOT_METRES = f"over {FARTHEST_TARGET_M:.0f} m from the camera; give metres, and not millimetres or pixels"


def in_wrong_unit(points: Array) -> Array:
    """For screen points (..., 2) or targets (..., 3). A real click in the corner falls on a whole pixel."""
    if points.shape[-1] == 3:
        return np.abs(points).max(-1) > FARTHEST_TARGET_M
    return _in_corner(points) & (points != np.round(points)).any(-1)


def mostly_in_wrong_unit(points: Array) -> bool:
    """Among several points the whole ones count too: in fractions, those are the screen's four corners."""
    wrong = _in_corner(points) if points.shape[-1] == 2 and len(points) > 2 else in_wrong_unit(points)
    return 2 * int(wrong.sum()) > len(points)


def unit_fault(points: Array) -> str:
    """Where such points lie, and the mend."""
    return NOT_PIXELS if points.shape[-1] == 2 else NOT_METRES


def _in_corner(points_px: Array) -> Array:
    return np.abs(points_px).max(-1) < CORNER_PX
