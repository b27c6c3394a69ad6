"""Both eyes as a camera would see them that looked straight at them, upright, from a fixed distance."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose

EYE_WIDTH_PX, EYE_HEIGHT_PX = 64, 48
PIXEL_M = 0.00075
# The person's right eye, then their left, in the head frame: the front of an average eyeball, where the lids are.
EYE_CENTRES_M = np.array([[0.010, -0.0315, 0.0], [0.010, 0.0315, 0.0]])
MEAN_GREY, GREY_DEVIATION = 112.0, 36.0
_CORNERS_PX = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [EYE_WIDTH_PX, EYE_HEIGHT_PX] - 0.5).astype(np.float32)
_AROUND_OPENINGS = np.ones((12, 32), bool)  # of both crops at a quarter of their size
_AROUND_OPENINGS[4:8, 3:13] = _AROUND_OPENINGS[4:8, 19:29] = False
SURROUNDINGS_SIZE = int(_AROUND_OPENINGS.sum())
_CORNERS_M = (_CORNERS_PX - _CORNERS_PX.mean(0)) * PIXEL_M


@dataclass(frozen=True, eq=False)
class Eyes:
    stamp_ns: int
    image: Array  # uint8 (EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX): the person's right eye, then their left
    head: Pose
    person: int = 0

    @cached_property
    def axes(self) -> Array:
        return view_axes(self.head)

    @cached_property
    def facing(self) -> Array:
        """Where the face points, to the right and downward in the crops' axes: the sines of the two angles."""
        return self.head.rotation[:, 0] @ self.axes[:, :2]

    @cached_property
    def surroundings(self) -> Array:
        """A unit vector of the brows, cheeks and spectacles, which change with the face and light but not the gaze."""
        greys = cv2.resize(self.image, _AROUND_OPENINGS.shape[::-1], interpolation=cv2.INTER_AREA)[_AROUND_OPENINGS]
        centred = greys - np.float32(greys.mean())
        return centred / np.float32(math.sqrt(centred @ centred) + 1e-6)


def view_axes(head: Pose) -> Array:
    """The crops' axes as columns in the optical frame: x along the line of the eyes, z from the camera to the head."""
    forward, across = head.position_m / math.hypot(*head.position_m), head.rotation[:, 1]
    across = across - across @ forward * forward
    (ax, ay, az), (fx, fy, fz) = (across / math.hypot(*across)).tolist(), forward.tolist()
    return np.array([[ax, fy * az - fz * ay, fx], [ay, fz * ax - fx * az, fy], [az, fx * ay - fy * ax, fz]])


def to_angles(vectors: Array) -> Array:
    """Directions (..., 3) in the crops' axes as radians (..., 2) right of and below the direction of the camera."""
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    angles_rad = np.empty((*x.shape, 2))
    angles_rad[..., 0], angles_rad[..., 1] = np.arctan2(x, -z), np.arctan2(y, np.hypot(x, z))
    return angles_rad


def from_angles(angles_rad: Array) -> Array:
    """The inverse of `to_angles`, as unit vectors."""
    sine, cosine = np.sin(angles_rad), np.cos(angles_rad)
    vectors = np.empty((*sine.shape[:-1], 3))
    vectors[..., 0], vectors[..., 2] = sine[..., 0] * cosine[..., 1], -cosine[..., 0] * cosine[..., 1]
    vectors[..., 1] = sine[..., 1]
    return vectors


def crop_eyes(frame: Frame, head: Pose, person: int = 0, size: float = 1.0) -> Eyes:
    """Each eye covers 48 x 36 mm times the face's `size`, and has a fixed mean grey and deviation."""
    corners_m = head.apply(size * EYE_CENTRES_M)[:, None] + size * _CORNERS_M @ view_axes(head)[:, :2].T
    crops = [levelled(_warp(frame.image, corners_px)) for corners_px in frame.camera.project(corners_m)]
    return Eyes(frame.stamp_ns, cv2.hconcat(crops), head, person)


def _warp(image: Array, corners_px: Array) -> Array:
    spans = list(zip(corners_px.T.tolist(), image.shape[1::-1], strict=True))
    low = [int(min(max(min(values) - 3, 0), size - 1)) for values, size in spans]
    high = [int(min(max(max(values) + 3, 0), size - 1)) + 1 for values, size in spans]
    patch = image[low[1] : high[1], low[0] : high[0]]
    patch = (cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY) if patch.ndim == 3 else patch).astype(np.float32)
    shrink = math.dist(*corners_px[:2].tolist()) / EYE_WIDTH_PX
    if shrink > 1.2:  # sampling a larger eye without a blur would alias
        patch = cv2.GaussianBlur(patch, (0, 0), 0.45 * np.sqrt(shrink**2 - 1))
    to_patch = cv2.getPerspectiveTransform(_CORNERS_PX, (corners_px - low).astype(np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (EYE_WIDTH_PX, EYE_HEIGHT_PX)
    return cv2.warpPerspective(patch, to_patch, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def levelled(crop: Array) -> Array:
    """One eye's crop as uint8, with the fixed mean grey and deviation."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(crop))
    gain = GREY_DEVIATION / (deviation + 0.5)
    return cv2.addWeighted(crop, gain, crop, 0.0, MEAN_GREY - gain * mean, dtype=cv2.CV_8U)
