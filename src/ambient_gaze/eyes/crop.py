"""Both eyes as a camera would see them that looked straight at them, upright, from a fixed distance."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose, unit

EYE_WIDTH_PX, EYE_HEIGHT_PX = 64, 48
PIXEL_M = 0.00075
# The person's right eye, then their left, in the head frame: the front of an average eyeball, where the lids are.
EYE_CENTRES_M = np.array([[0.010, -0.0315, 0.0], [0.010, 0.0315, 0.0]])
MEAN_GREY, GREY_DEVIATION = 112.0, 36.0
_CORNERS_PX = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [EYE_WIDTH_PX, EYE_HEIGHT_PX] - 0.5).astype(np.float32)
_CORNERS_M = (_CORNERS_PX - _CORNERS_PX.mean(0)) * PIXEL_M


@dataclass(frozen=True, eq=False)
class Eyes:
    stamp_ns: int
    image: Array  # uint8 (EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX): the person's right eye, then their left
    head: Pose
    person: int = 0


def view_axes(head: Pose) -> Array:
    """The crops' axes as columns in the optical frame: x along the line of the eyes, z from the camera to the head."""
    forward = unit(head.position_m)
    across = head.rotation[:, 1]
    (ax, ay, az), (fx, fy, fz) = unit(across - across @ forward * forward), forward
    return np.array([[ax, fy * az - fz * ay, fx], [ay, fz * ax - fx * az, fy], [az, fx * ay - fy * ax, fz]])


def to_angles(vectors: Array) -> Array:
    """Directions (..., 3) in the crops' axes as radians (..., 2) right of and below the direction of the camera."""
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.stack([np.arctan2(x, -z), np.arctan2(y, np.hypot(x, z))], axis=-1)


def from_angles(angles_rad: Array) -> Array:
    """The inverse of `to_angles`, as unit vectors."""
    sine, cosine = np.sin(angles_rad), np.cos(angles_rad)
    return np.stack([sine[..., 0] * cosine[..., 1], sine[..., 1], -cosine[..., 0] * cosine[..., 1]], axis=-1)


def facing(head: Pose, axes: Array) -> Array:
    """Where the face points, to the right and downward in the crops' `axes`: the sines of the two angles."""
    return head.rotation[:, 0] @ axes[:, :2]


def crop_eyes(frame: Frame, head: Pose, person: int = 0) -> Eyes:
    """Each eye covers 48 x 36 mm, with its grey levels brought to a fixed mean and deviation."""
    corners_m = head.apply(EYE_CENTRES_M)[:, None] + _CORNERS_M @ view_axes(head)[:, :2].T
    crops = [_level(_warp(frame.image, corners_px)) for corners_px in frame.camera.project(corners_m)]
    return Eyes(frame.stamp_ns, cv2.hconcat(crops), head, person)


def _warp(image: Array, corners_px: Array) -> Array:
    last = np.array(image.shape[1::-1]) - 1
    low = np.clip(corners_px.min(0) - 3, 0, last).astype(int)
    high = np.clip(corners_px.max(0) + 3, 0, last).astype(int) + 1
    patch = image[low[1] : high[1], low[0] : high[0]]
    patch = (cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY) if patch.ndim == 3 else patch).astype(np.float32)
    shrink = float(np.hypot(*(corners_px[1] - corners_px[0]))) / EYE_WIDTH_PX
    if shrink > 1.2:  # sampling a larger eye without a blur would alias
        patch = cv2.GaussianBlur(patch, (0, 0), 0.45 * np.sqrt(shrink**2 - 1))
    to_patch = cv2.getPerspectiveTransform(_CORNERS_PX, (corners_px - low).astype(np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (EYE_WIDTH_PX, EYE_HEIGHT_PX)
    return cv2.warpPerspective(patch, to_patch, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _level(crop: Array) -> Array:
    mean, deviation = (value.item() for value in cv2.meanStdDev(crop))
    gain = GREY_DEVIATION / (deviation + 0.5)
    return cv2.addWeighted(crop, gain, crop, 0.0, MEAN_GREY - gain * mean, dtype=cv2.CV_8U)
