"""What the personal model sees of a frame."""

from collections.abc import Sequence

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.fused.appearance import appearance
from ambient_gaze.gaze.fused.one_eye import UNMEASURED, Reader, measured_shifts_rad
from ambient_gaze.gaze.fused.table import Row
from ambient_gaze.geometry.pose import Pose

# Each group of terms has one amplitude for each axis, which is learned. These are their columns in `terms`.
GROUPS = {
    "offset": slice(0, 1),
    "gain": slice(1, 2),
    "bend": slice(2, 7),
    "pose": slice(7, 16),
    "one_eye": slice(16, 18),
    "basis": slice(18, 30),
}
USUAL_DISTANCE_M = 0.6
CLOSURE_RAD = 0.5  # a falling lid reads as a look downward, by up to this much


def describe(reading: Reading) -> Row:
    """All but the crops' appearance, which only a taught model needs."""
    return {
        "stamp_ns": np.array(reading.eyes.stamp_ns),
        "angles_rad": reading.angles_rad,
        "nod_rad": reading.nod_rad,
        "noise_rad2": _noise_rad2(reading),
        "position_m": reading.eyes.head.position_m,
        "rotation": reading.eyes.head.rotation,
        "axes": reading.eyes.axes,
        "image": reading.eyes.image,
        "is_read": reading.is_read,
        "terms": np.concatenate([[_terms(reading, 0), _terms(reading, 1)], reading.basis_rad], axis=1),
    }


def describe_sample(eyes: Eyes, read: Reader, tries_each_eye: bool) -> Row:
    reading = read(eyes)
    shifts_rad = measured_shifts_rad(reading, read) if tries_each_eye else UNMEASURED
    return describe(reading) | {"appearance": appearance(eyes.image), "one_eye_shifts_rad": shifts_rad}


def describe_fixation(readings: Sequence[Reading], read: Reader, tries_each_eye: bool) -> Row:
    """The frames as one pair of crops, which a profile can keep. The clearer frames count for more."""
    weights = np.array([1 / _noise_rad2(each).sum() for each in readings])
    frames = [reading.eyes for reading in readings]
    image = np.average([eyes.image for eyes in frames], axis=0, weights=weights).round().astype(np.uint8)
    position_m = np.average([eyes.head.position_m for eyes in frames], axis=0, weights=weights)
    left, _, right = np.linalg.svd(np.average([eyes.head.rotation for eyes in frames], axis=0, weights=weights))
    return describe_sample(Eyes(frames[-1].stamp_ns, image, Pose(left @ right, position_m)), read, tries_each_eye)


def tangents(angles_rad: Array) -> Array:
    """(..., 2, 3): unit vectors in the crops' axes along which each angle grows."""
    sine, cosine = np.sin(angles_rad), np.cos(angles_rad)
    vectors = np.zeros((*angles_rad.shape, 3))
    vectors[..., 0, 0], vectors[..., 0, 2], vectors[..., 1, 1] = cosine[..., 0], sine[..., 0], cosine[..., 1]
    vectors[..., 1, 0], vectors[..., 1, 2] = -sine[..., 0] * sine[..., 1], cosine[..., 0] * sine[..., 1]
    return vectors


def _noise_rad2(reading: Reading) -> Array:
    return reading.deviation_rad**2 + (CLOSURE_RAD * reading.closure) ** 2


def _terms(reading: Reading, axis: int) -> list[float]:
    """The ways in which one angle may be misread, each scaled to the error in radians that it may well cause."""
    this_first = slice(None, None, -1 if axis else 1)
    angle, other_angle = reading.angles_rad.tolist()[this_first]
    turn, other_turn = reading.eyes.facing.tolist()[this_first]
    right_m, below_m, ahead_m = reading.eyes.head.position_m.tolist()
    place, other_place = [right_m / ahead_m, below_m / ahead_m][this_first]
    nearness = USUAL_DISTANCE_M / ahead_m - 1
    bend = [0.03 * other_angle, 0.15 * angle**2, 0.15 * angle * other_angle, 0.15 * other_angle**2, 0.3 * angle**3]
    pose = [0.06 * turn, 0.02 * other_turn, 0.06 * turn**2, 0.05 * place, 0.015 * other_place, 0.015 * nearness]
    pose_and_gaze = [0.04 * angle * nearness, 0.06 * angle * other_turn, 0.06 * other_angle * turn]
    one_eye = [0.0 if is_read else 0.025 for is_read in reading.is_read.tolist()]
    return [0.05, 0.15 * angle, *bend, *pose, *pose_and_gaze, *one_eye]
