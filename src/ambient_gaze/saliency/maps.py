"""What the screen shows, and its saliency."""

from dataclasses import dataclass

from ambient_gaze.arrays import Array


@dataclass(frozen=True, eq=False)
class ScreenImage:
    stamp_ns: int
    image: Array  # uint8 BGR of the whole screen, at any resolution; shown until the next one


@dataclass(frozen=True, eq=False)
class SaliencyMap:
    stamp_ns: int  # that of its screen image
    values: Array  # float32 (rows, columns) in [0, 1] over the whole screen; all zero when nothing draws the eye
