"""Graph-based visual saliency: from a picture, and the one before it, to the low-level map of thesis 4.2.1."""

from collections.abc import Iterable

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import MAP_SIDE
from ambient_gaze.saliency import chains
from ambient_gaze.saliency.features import Level, dynamic_features, fade_borders, pyramid, static_features

PICTURE_SIDE_PX = 224  # every picture is brought to this longer side, so that its resolution does not matter
_LEAST_MAP_SIDE = 8
_BORDER_CELLS, _BLUR_CELLS = 4, 0.02 * MAP_SIDE  # Harel's finish


class Gbvs:
    """One picture's channels. Each is a map (rows, columns) that sums to 1 or less."""

    def __init__(self, picture: Array) -> None:
        """`picture` is uint8 BGR."""
        shape = np.array(picture.shape[1::-1]) / max(picture.shape[:2])
        shape = np.maximum(shape, _LEAST_MAP_SIDE / MAP_SIDE)
        self._map_size = tuple(np.rint(shape * MAP_SIDE).astype(int))
        width_px, height_px = 4 * np.rint(shape * PICTURE_SIDE_PX / 4).astype(int)
        self.levels: list[Level] = pyramid(shrink(picture, width_px, height_px))

    def static_channels(self) -> dict[str, Array]:
        """Colour, intensity and orientation."""
        return self._channels([static_features(level) for level in self.levels])

    def dynamic_channels(self, before: "Gbvs") -> dict[str, Array]:
        """Flicker and motion since an earlier picture of the same size."""
        return self._channels([dynamic_features(*pair) for pair in zip(self.levels, before.levels, strict=True)])

    def _channels(self, levels: list[dict[str, list[Array]]]) -> dict[str, Array]:
        named = [(name, feature) for level in levels for name, features in level.items() for feature in features]
        small = np.array([cv2.resize(feature, self._map_size, interpolation=cv2.INTER_AREA) for _, feature in named])
        maps, names = chains.normalise(chains.activate(small)), np.array([name for name, _ in named])
        return {name: maps[names == name].mean(0) for name in levels[0]}


def master_map(channels: Iterable[Array]) -> Array:
    """The channels at equal weights, in [0, 1]."""
    total = fade_borders(np.sum(list(channels), axis=0), _BORDER_CELLS)
    return unit_range(cv2.GaussianBlur(total, (0, 0), _BLUR_CELLS))


def unit_range(values: Array) -> Array:
    """Stretched to span [0, 1]; zeros if it is flat."""
    return cv2.normalize(values, values.copy(), 0, 1, cv2.NORM_MINMAX).clip(0, 1)


def shrink(image: Array, width_px: int, height_px: int) -> Array:
    """Resize without aliasing. Halving is many times quicker than averaging areas at an odd ratio."""
    while image.shape[1] >= 2 * width_px and image.shape[0] >= 2 * height_px:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width_px, height_px), interpolation=cv2.INTER_LINEAR)
