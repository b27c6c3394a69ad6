"""Rigid poses. SciPy's rotations would cost every node a quarter of a second to import, so these use OpenCV's."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array

# A head that faces the camera squarely: its x, y and z axes are the columns, in the optical frame.
FACING_CAMERA = np.array([[0.0, 1.0, 0.0], [0.0, 0.0, -1.0], [-1.0, 0.0, 0.0]])


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a child frame stands in its parent."""

    rotation: Array  # (3, 3): the child's axes as columns
    position_m: Array  # (3,)

    @classmethod
    def from_quaternion(cls, quaternion_xyzw: Array, position_m: Array) -> "Pose":
        axis, sine = np.asarray(quaternion_xyzw[:3], float), math.hypot(*quaternion_xyzw[:3])
        angle_rad = 2 * math.atan2(sine, quaternion_xyzw[3])
        return cls(cv2.Rodrigues(axis * (angle_rad / sine if sine else 0.0))[0], np.asarray(position_m, float))

    @property
    def quaternion_xyzw(self) -> Array:
        (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = self.rotation.tolist()
        products = [  # four times each product of two components; the row with the largest square is the most exact
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
        row = products[max(range(4), key=lambda index: products[index][index])]
        return np.array(row) / math.copysign(math.hypot(*row), row[3])

    def apply(self, points_m: Array) -> Array:
        """Take (..., 3) points from the child frame to the parent."""
        return points_m @ self.rotation.T + self.position_m

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.position_m @ self.rotation)

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.rotation @ child.rotation, self.apply(child.position_m))


def yaw_pitch_roll_deg(head_rotation: Array) -> Array:
    """A head's turn away from facing the camera: positive to its left, downward, and toward its right shoulder."""
    turn = FACING_CAMERA.T @ head_rotation
    yaw, roll = np.arctan2(turn[..., 1, 0], turn[..., 0, 0]), np.arctan2(turn[..., 2, 1], turn[..., 2, 2])
    return np.degrees(np.stack([yaw, -np.arcsin(np.clip(turn[..., 2, 0], -1, 1)), roll], axis=-1))


def unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True))
