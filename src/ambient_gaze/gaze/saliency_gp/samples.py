"""Pairs of eye images and saliency maps, in a store of fixed size."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import MAP_SIDE
from ambient_gaze.eyes.alignment import standardised, window_at
from ambient_gaze.gaze.learner import stored

WINDOW_PX = (24, 12)  # of each eye, at half the crop's resolution: 36 x 18 mm
VECTOR_LENGTH = 2 * WINDOW_PX[0] * WINDOW_PX[1]
CAPACITY = 4500
_SHADING_PX = 3.0
_LEAST_GAP_NS, _MOST_GAP_NS = 55_000_000, 250_000_000  # about the thesis's 15 Hz; a longer gap may hide a blink
_THINNING = 4  # a full store takes one sample in so many, and so spans twenty minutes


def eye_vector(crops: Array) -> Array:
    """The `e` of chapter 4: both eyes' grey levels, less the shading that the light puts on them."""
    half = cv2.resize(crops.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    windows = [window_at(eye - cv2.GaussianBlur(eye, (0, 0), _SHADING_PX), WINDOW_PX) for eye in np.hsplit(half, 2)]
    return standardised(np.array(windows)).ravel()


@dataclass(frozen=True, eq=False)
class Samples:
    """The oldest first."""

    vectors: Array  # float16 (count, VECTOR_LENGTH)
    variances: Array  # (count,): the Var(e) of (4.5), over a sample and its two neighbours in time
    maps: Array  # uint8 (count, rows, columns)


class SampleStore:
    def __init__(self, map_shape: tuple[int, ...]) -> None:
        self.added = 0
        self._arrays: dict[str, Array] = {
            "vectors": np.zeros((CAPACITY, VECTOR_LENGTH), np.float16),
            "variances": np.zeros(CAPACITY, np.float32),
            "maps": np.zeros((CAPACITY, *map_shape), np.uint8),
        }
        self._window: deque[tuple[int, Array, Array]] = deque(maxlen=3)
        self._offered = 0

    def __len__(self) -> int:
        return min(self.added, CAPACITY)

    def offer(self, stamp_ns: int, vector: Array, saliency: Array) -> None:
        """A frame becomes a sample once its successor has come."""
        gap_ns = stamp_ns - self._window[-1][0] if self._window else _MOST_GAP_NS
        if 0 <= gap_ns < _LEAST_GAP_NS:
            return
        if not 0 <= gap_ns <= _MOST_GAP_NS:
            self._window.clear()
        self._window.append((stamp_ns, vector, saliency))
        if len(self._window) < 3:
            return
        self._offered += 1
        if self.added >= CAPACITY and self._offered % _THINNING:
            return
        _, vectors, maps = zip(*self._window, strict=True)
        small = cv2.resize(maps[1], self._arrays["maps"].shape[:0:-1], interpolation=cv2.INTER_AREA)
        values = vectors[1], np.var(vectors, axis=0).mean(), np.rint(255 * small.clip(0, 1))
        for array, value in zip(self._arrays.values(), values, strict=True):
            array[self.added % CAPACITY] = value
        self.added += 1

    def copy(self) -> Samples:
        order = np.arange(self.added - len(self), self.added) % CAPACITY
        return Samples(**{name: array[order] for name, array in self._arrays.items()})

    @classmethod
    def restored(cls, state: Mapping[str, Array]) -> "SampleStore":
        count, *map_shape = stored(state, "maps", None, None, None).shape
        if count > CAPACITY or not 0 < min(map_shape) <= max(map_shape) <= MAP_SIDE:
            raise ValueError("its array 'maps' does not fit")
        store = cls(tuple(map_shape))
        for name, array in store._arrays.items():
            array[:count] = stored(state, name, count, *array.shape[1:])
        store.added = count
        return store
