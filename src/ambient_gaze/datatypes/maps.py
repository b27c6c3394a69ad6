"""What the screen shows, and its saliency."""

from dataclasses import dataclass

from ambient_gaze.arrays import Array

MAP_SIDE = 32  # the longer side of a GBVS map, in cells


@dataclass(frozen=True, eq=False)
class ScreenImage:
    stamp_ns: int
    image: Array  # uint8 BGR of the whole screen, at any resolution; shown until the next one


@dataclass(frozen=True, eq=False)
class SaliencyMap:
    stamp_ns: int  # that of its screen image
    values: Array  # float32 (rows, columns) in [0, 1] over the whole screen; all zero when nothing draws the eye


def map_shape(image_shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """The rows and columns of a map with this longer side, for an image of (height, width, ...)."""
    rows, columns = (max(round(side * length / max(image_shape[:2])), 1) for length in image_shape[:2])
    return rows, columns
