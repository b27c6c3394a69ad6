"""The face channel (Cerf et al. 2008; thesis 4.2.1)."""

from itertools import product

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.detector import Detection, FaceDetector
from ambient_gaze.models import ModelSettings

_LEAST_SCORE = 0.45  # profiles score little more
_TILE_SHARE = 0.57  # of the picture's longer side: two tiles overlap by more than a face that needs them


class FaceFinder:
    """Looks at the whole picture for large faces, and at overlapping tiles for small ones."""

    def __init__(self, settings: ModelSettings) -> None:
        self._detector = FaceDetector(settings, full_range=True, least_score=_LEAST_SCORE)
        self._found: dict[int, list[Detection]] = {}  # by view, the longest unseen first

    def find(self, picture: Array, afresh: bool) -> list[Detection]:
        """Within a shot, one view is looked at for each picture and the others are remembered."""
        views = _views(*picture.shape[1::-1])
        if afresh:
            self._found.clear()
        for view in list(self._found)[:1] or reversed(range(len(views))):
            self._found.pop(view, None)
            self._found[view] = self._detector.detect_within(picture, *views[view])
        faces: list[Detection] = []
        for found in reversed(self._found.values()):
            faces += [face for face in found if not any(_are_one(face, newer) for newer in faces)]
        return faces


def gaussians(shape: tuple[int, ...], centres: Array, deviations: Array) -> Array:
    """Bumps (count, rows, columns) of height 1. `centres` (count, 2) are (x, y) from the map's corner, in cells."""
    across, down = (
        np.exp(-0.5 * np.minimum(((np.arange(length) + 0.5 - centres[:, [axis]]) / deviations[:, None]) ** 2, 60))
        for axis, length in enumerate(shape[::-1])
    )
    return (down[:, :, None] * across[:, None]).astype(np.float32)


def _views(width_px: int, height_px: int) -> list[tuple[Array, float]]:
    """Squares, as (centre, side)."""
    side_px = _TILE_SHARE * max(width_px, height_px)
    middles = ([size / 2] if size <= side_px else [side_px / 2, size - side_px / 2] for size in (width_px, height_px))
    tiles = [(np.array(middle) - 0.5, side_px) for middle in product(*middles)]
    return [(np.array([width_px - 1, height_px - 1]) / 2, max(width_px, height_px)), *tiles]


def _are_one(first: Detection, second: Detection) -> bool:
    return bool(np.hypot(*(first.centre_px - second.centre_px)) < 0.6 * max(first.size_px, second.size_px))
