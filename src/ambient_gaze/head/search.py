"""Where to look for a face when none is being followed."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.detector import Detection, FaceDetector
from ambient_gaze.head.landmarks import Region
from ambient_gaze.models import ModelSettings

_NEARBY_SIDES = 2.0
_SMALLEST_TILE_PX = 400  # a face that needs a smaller tile is too small to track
_TILE_SHARE = 0.57  # of the longer side: two tiles cover a 16:9 image


class FaceSearch:
    """One scan a frame, in rotation, so that an empty room costs little more than a face."""

    def __init__(self, settings: ModelSettings) -> None:
        self._near = FaceDetector(settings)
        self._far = FaceDetector(settings, full_range=True)
        self._turn = 0

    def around(self, image: Array, region: Region) -> list[Detection]:
        return self._near.detect_within(image, region.centre_px, _NEARBY_SIDES * region.side_px)

    def everywhere(self, image: Array) -> list[Detection]:
        """Both ranges at once, then the tiles if those find nothing."""
        if found := self._near.detect(image) + self._far.detect(image):
            return found
        return [face for tile in _tiles(image) for face in self._far.detect_within(image, *tile)]

    def next_scan(self, image: Array) -> list[Detection]:
        tiles = _tiles(image)
        self._turn += 1
        if self._turn % 2:
            return self._near.detect(image)
        far_turn = self._turn // 2
        if far_turn % 2 or not tiles:
            return self._far.detect(image)
        return self._far.detect_within(image, *tiles[far_turn // 2 % len(tiles)])


def _tiles(image: Array) -> list[tuple[Array, float]]:
    """The centres and sides of overlapping squares that cover the image."""
    size_px = np.array(image.shape[1::-1])
    side_px = float(min(_TILE_SHARE * size_px.max(), size_px.min()))
    if side_px < _SMALLEST_TILE_PX:
        return []
    xs, ys = (np.linspace(side_px / 2, px - side_px / 2, int(np.ceil((px / side_px - 1) / 0.9)) + 1) for px in size_px)
    return [(np.array([x, y]), side_px) for y in ys for x in xs]
