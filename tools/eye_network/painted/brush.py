"""Soft shapes and random draws. A picture is float32 (SHOTS, 2, rows, columns): the person's right eye, then left."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from tools.eye_network.samples import SHOTS

PIXEL_MM = 0.5
# A map describes one half of the face at rest. These are its cells' places from the eyeball's centre.
OUTWARD, UP = np.meshgrid(np.arange(-40, 40, PIXEL_MM, dtype="f4"), np.arange(-32, 32, PIXEL_MM, dtype="f4"))
SIDE = np.float32([-1, 1])[:, None, None]  # which way is outward in each eye's picture

Number = Array | float


def step(start: Number, end: Number, value: Number) -> Array:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((value - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def bell(value: Array, width: float) -> Array:
    return np.exp(-np.minimum(np.square(value / width), 30))


def mix(under: Number, over: Number, share: Number) -> Array:
    return under + (over - under) * share


def look_up(face_map: Array, outward: Array, up: Array) -> Array:
    columns = np.float32((outward - OUTWARD[0, 0]) / PIXEL_MM).reshape(-1, outward.shape[-1])
    rows = np.float32((up - UP[0, 0]) / PIXEL_MM).reshape(columns.shape)
    return cv2.remap(face_map, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(up.shape)


class Dice:
    """Single draws are Python floats, which leave float32 pictures as they are."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.about, self.between = rng.normal, rng.uniform

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def sometimes(self, share: float, low: float, high: float) -> float:
        return self.between(low, high) if self.chance(share) else 0.0

    def times(self, low: float, high: float) -> float:
        """Evenly on a logarithmic scale."""
        return low * (high / low) ** self.rng.random()

    def each_shot(self, mean: float, deviation: float) -> Array:
        return np.float32(self.about(mean, deviation, (SHOTS, 1, 1, 1)))

    def each_eye(self, deviation: float) -> Array:
        return np.float32(self.about(0, deviation, (2, 1, 1)))

    def blotches(self, rows: int, columns: int) -> Array:
        """A map of smooth noise with a deviation near one, and so many blotches each way."""
        coarse = self.rng.standard_normal((rows, columns), np.float32)
        return cv2.resize(coarse, UP.shape[::-1], interpolation=cv2.INTER_CUBIC)
