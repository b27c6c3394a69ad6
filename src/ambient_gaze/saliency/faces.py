"""The face channel (Cerf et al. 2008; thesis 4.2.1)."""

from itertools import product

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.detector import Detection, FaceDetector
from ambient_gaze.models import ModelSettings

_LEAST_SCORE = 0.45  # profiles score little more
_TILE_SHARE, _TILE_STEP = 0.385, 0.8  # a tile's side in the picture's longer one, and their spacing in a tile's
_LOOKS_A_TILE = 2  # small faces move few pixels, and the network is most of the stage's cost
_LARGE_FACE_LOOKS = 2  # how long a face is kept that the whole view has lost


class FaceFinder:
    """Looks at the whole picture for large faces, and at overlapping tiles for most down to 1/40 of its width."""

    def __init__(self, settings: ModelSettings) -> None:
        self._detector = FaceDetector(settings, full_range=True, least_score=_LEAST_SCORE)
        self._known: dict[Detection, int] = {}  # the look at which each face is forgotten, unless it is seen again
        self._look = 0

    def find(self, picture: Array, afresh: bool) -> list[Detection]:
        """Within a shot the tiles take turns, and each one's faces are remembered until its next."""
        self._look += 1
        self._known = {face: end for face, end in self._known.items() if end > self._look and not afresh}
        centres_px, side_px = _tiles(*picture.shape[1::-1])
        round_looks = _LOOKS_A_TILE * len(centres_px)
        for turn, centre_px in enumerate(centres_px):
            if afresh or self._look % round_looks == _LOOKS_A_TILE * turn:
                self._note(self._detector.detect_within(picture, centre_px, side_px), round_looks)
        self._note(self._detector.detect(picture), _LARGE_FACE_LOOKS)  # last, since a tile may cut a face in two
        return list(self._known)

    def _note(self, faces: list[Detection], looks: int) -> None:
        for face in faces:
            ends = [self._known.pop(known) for known in list(self._known) if _are_one(face, known)]
            self._known[face] = max([self._look + looks, *ends])


def gaussians(shape: tuple[int, ...], centres: Array, deviations: Array) -> Array:
    """Bumps (count, rows, columns) of height 1. `centres` (count, 2) are (x, y) from the map's corner, in cells."""
    across, down = (
        np.exp(-0.5 * np.minimum(((np.arange(length) + 0.5 - centres[:, [axis]]) / deviations[:, None]) ** 2, 60))
        for axis, length in enumerate(shape[::-1])
    )
    return (down[:, :, None] * across[:, None]).astype(np.float32)


def _tiles(width_px: int, height_px: int) -> tuple[Array, float]:
    """The centres (count, 2) and the side of squares that cover a picture."""
    side_px = _TILE_SHARE * max(width_px, height_px)

    def middles(length_px: int) -> Array:
        reach_px = max(length_px - side_px, 0) / 2
        count = 1 + int(np.ceil(2 * reach_px / (_TILE_STEP * side_px)))
        return (length_px - 1) / 2 + np.linspace(-reach_px, reach_px, count)

    return np.array(list(product(middles(width_px), middles(height_px)))), side_px


def _are_one(first: Detection, second: Detection) -> bool:
    return bool(np.hypot(*(first.centre_px - second.centre_px)) < 0.6 * max(first.size_px, second.size_px))
