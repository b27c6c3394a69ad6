"""What the personal model sees of a frame."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import GREY_DEVIATION, Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.fused.table import Row
from ambient_gaze.geometry.pose import Pose

Reader = Callable[[Eyes], Reading]

# Each group of features has one amplitude for each axis, which is learned. These are their columns in `terms`.
GROUPS = {"offset": slice(0, 1), "gain": slice(1, 6), "pose": slice(6, 15), "basis": slice(15, 27)}
LOOKS = ("features", "pixels")  # groups that both axes share, taken about their mean
USUAL_DISTANCE_M = 0.6
PIXELS_SHAPE = (16, 43)  # every third row and column
BLUR_PX = 2.0  # finer detail is mostly noise and misalignment
CLOSURE_RAD = 0.5  # a falling lid reads as a look downward, by up to this much


def describe(reading: Reading) -> Row:
    head = reading.eyes.head
    (x, y), (across, down) = reading.angles_rad.tolist(), reading.eyes.facing.tolist()
    right, below, ahead = (head.position_m / USUAL_DISTANCE_M).tolist()
    nearness = 1 / ahead - 1

    def terms(
        own: float, other: float, turn: float, other_turn: float, place: float, other_place: float
    ) -> list[float]:
        """Each is scaled to the error in radians that it may well cause."""
        gain = [0.15 * own, 0.03 * other, 0.06 * x * x, 0.06 * x * y, 0.06 * y * y]
        pose = [0.06 * turn, 0.02 * other_turn, 0.05 * place / ahead, 0.015 * other_place / ahead, 0.015 * nearness]
        return [0.05, *gain, *pose, 0.04 * own * nearness, 0.06 * own * other_turn, 0.06 * other * turn, 0.06 * turn**2]

    pixels = cv2.GaussianBlur(reading.eyes.image, (0, 0), BLUR_PX)[1::3, 1::3].ravel()
    both = [terms(x, y, across, down, right, below), terms(y, x, down, across, below, right)]
    return {
        "angles_rad": reading.angles_rad,
        "noise_rad2": reading.deviation_rad**2 + (CLOSURE_RAD * reading.closure) ** 2,
        "position_m": head.position_m,
        "rotation": head.rotation,
        "image": reading.eyes.image,
        "axes": reading.eyes.axes,
        "terms": np.concatenate([both, reading.basis_rad], axis=1),
        "features": reading.features * np.float32(reading.features.size**-0.5),
        "pixels": pixels * np.float32(pixels.size**-0.5 / GREY_DEVIATION),
    }


def describe_fixation(readings: Sequence[Reading], read: Reader) -> Row:
    """The frames as one pair of crops, which a profile can keep. The clearer frames count for more."""
    weights = np.array([1 / (each.deviation_rad**2 + (CLOSURE_RAD * each.closure) ** 2).sum() for each in readings])
    frames = [reading.eyes for reading in readings]
    image = np.average([eyes.image for eyes in frames], axis=0, weights=weights).round().astype(np.uint8)
    position_m = np.average([eyes.head.position_m for eyes in frames], axis=0, weights=weights)
    left, _, right = np.linalg.svd(np.average([eyes.head.rotation for eyes in frames], axis=0, weights=weights))
    return describe(read(Eyes(frames[-1].stamp_ns, image, Pose(left @ right, position_m))))


def misalignments(pixels: Array) -> Array:
    """Orthonormal rows: how these pixels change as the crops slide sideways, slide down or grow."""
    picture = pixels.reshape(PIXELS_SHAPE)
    (down, across), (y, x) = np.gradient(picture), np.indices(PIXELS_SHAPE)
    half = PIXELS_SHAPE[1] / 2
    across[:, np.abs(x[0] + 0.5 - half) < 1.5] = 0  # where the two crops meet
    growth = across * (x % half - half / 2) + down * (y - y.mean())
    changes = np.array([across * (x < half), across * (x >= half), down, growth], np.float32)
    return np.linalg.qr(changes.reshape(len(changes), -1).T)[0].T


def tangents(angles_rad: Array) -> Array:
    """(..., 2, 3): unit vectors in the crops' axes along which each angle grows."""
    sine, cosine = np.sin(angles_rad), np.cos(angles_rad)
    vectors = np.zeros((*angles_rad.shape, 3))
    vectors[..., 0, 0], vectors[..., 0, 2], vectors[..., 1, 1] = cosine[..., 0], sine[..., 0], cosine[..., 1]
    vectors[..., 1, 0], vectors[..., 1, 2] = -sine[..., 0] * sine[..., 1], cosine[..., 0] * sine[..., 1]
    return vectors
