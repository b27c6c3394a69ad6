"""Where the screen really stands: a turn about the camera and a shift, away from what its file says."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

USUAL_TILT_DEG = 5.0
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)  # a @ _CROSS gives the rows a x e_1, a x e_2, a x e_3


def placed(screen: Screen, placement: Array) -> Pose:
    """`placement` is a rotation vector (rad) and a shift (m), both in the optical frame."""
    stated = screen.pose(USUAL_TILT_DEG if screen.camera_tilt_deg is None else None)
    return Pose(cv2.Rodrigues(placement[:3])[0], placement[3:]) @ stated


def placement_deviation(screen: Screen | None) -> Array:
    """How far each number may be from zero before any label."""
    tilt_known = screen is not None and screen.camera_tilt_deg is not None
    position_known = screen is not None and screen.camera_xyz_m is not None
    turn_deg = [1.0 if tilt_known else 10.0, 3.0, 1.5]
    return np.r_[np.radians(turn_deg), [0.004, 0.004, 0.01] if position_known else [0.01, 0.012, 0.02]]


def placement_jacobian(per_metre: Array, points_m: Array) -> Array:
    """(..., 2, 6), for points (..., 3) on the screen whose two angles change by `per_metre` (..., 2, 3)."""
    return np.concatenate([per_metre @ (points_m @ _CROSS).reshape(*points_m.shape, 3), per_metre], axis=-1)
