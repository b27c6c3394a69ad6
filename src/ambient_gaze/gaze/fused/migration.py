"""Turns what a profile of format 1 holds into today's state. It has no crops, only a blurred third of each."""

from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, GREY_DEVIATION, MEAN_GREY, Eyes
from ambient_gaze.gaze.fused.evidence import MOVE_RAD2
from ambient_gaze.gaze.fused.kernel import AMPLITUDES
from ambient_gaze.gaze.fused.one_eye import Reader
from ambient_gaze.gaze.learner import stored
from ambient_gaze.geometry.pose import Pose

PIXELS_SHAPE = (16, 43)  # rows and columns 1, 4, 7... of the crops, after a blur of 2 px
PIXELS_SCALE = (PIXELS_SHAPE[0] * PIXELS_SHAPE[1]) ** -0.5 / GREY_DEVIATION
BLUR_PX, CORRELATION_PX, ROUNDING_SHARE = 2.0, 6.0, 1e-4
FACING_TERM, FACING_SCALE = 6, 0.06  # each axis's row of `terms` holds the face's turn along that axis
# Blur shifts the reading across. The earlier network read the sharp crops, and was as good across, but not down.
EARLIER_READING_SHARE = np.array([0.6, 0.0])  # keeps the worst of five recordings nearest to what it was


def is_format_1(state: Mapping[str, Array]) -> bool:
    return "samples/pixels" in state


def migrated(state: Mapping[str, Array], read: Reader) -> dict[str, Array]:
    count = len(state["samples/weight"])
    pixels = stored(state, "samples/pixels", count, PIXELS_SHAPE[0] * PIXELS_SHAPE[1])
    facings = stored(state, "samples/terms", count, 2, 27)[:, :, FACING_TERM] / FACING_SCALE
    axes = stored(state, "samples/axes", count, 3, 3)
    images = np.array([_crops(each) for each in pixels])
    rotations = np.array([_head_rotation(*each) for each in zip(axes, facings, strict=True)])
    seen = zip(images, rotations, stored(state, "samples/position_m", count, 3), strict=True)
    blurred_rad = np.array([read(Eyes(0, image, Pose(*pose))).angles_rad for image, *pose in seen])
    misread_rad = EARLIER_READING_SHARE * (blurred_rad - stored(state, "samples/angles_rad", count, 2))
    return dict(state) | {
        "log_variances": np.zeros((2, len(AMPLITUDES))),  # they were another model's, and are to be fitted again
        "samples/move_rad2": np.full(count, MOVE_RAD2),
        "samples/label_reach": np.ones(count),
        "samples/pull_rad": stored(state, "samples/pull_rad", count, 2) + misread_rad,
        "samples/image": images,
        "samples/rotation": rotations,
    }


def _crops(pixels: Array) -> Array:
    small = pixels.reshape(PIXELS_SHAPE) / PIXELS_SCALE - MEAN_GREY
    large = MEAN_GREY + _enlarging(EYE_HEIGHT_PX) @ small @ _enlarging(2 * EYE_WIDTH_PX).T
    return np.clip(large.round(), 0, 255).astype(np.uint8)


@cache
def _enlarging(length_px: int) -> Array:
    """Wiener's inverse of the blur and the thinning, along one axis."""
    shrinking = cv2.GaussianBlur(np.eye(length_px), (1, 13), BLUR_PX)[1::3]
    places_px = np.arange(length_px)
    covariance = np.exp(-np.abs(places_px[:, None] - places_px) / CORRELATION_PX)
    seen = shrinking @ covariance @ shrinking.T + ROUNDING_SHARE * np.eye(len(shrinking))
    return np.linalg.solve(seen, shrinking @ covariance).T


def _head_rotation(axes: Array, facing: Array) -> Array:
    """The line of the eyes lies in the plane of the crops' x and z axes, at a right angle to where the face points."""
    forward = np.array([*facing, -np.sqrt(max(1 - facing @ facing, 1e-6))])
    left = np.array([-forward[2], 0, forward[0]]) / np.hypot(forward[0], forward[2])
    return axes @ np.column_stack([forward, left, np.cross(forward, left)])
