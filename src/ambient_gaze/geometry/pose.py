"""Rigid poses."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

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
        return cls(Rotation.from_quat(quaternion_xyzw).as_matrix(), np.asarray(position_m, float))

    @property
    def quaternion_xyzw(self) -> Array:
        return Rotation.from_matrix(self.rotation).as_quat(canonical=True)

    def apply(self, points_m: Array) -> Array:
        """Take (..., 3) points from the child frame to the parent."""
        return points_m @ self.rotation.T + self.position_m

    def inverse(self) -> "Pose":
        return Pose(self.rotation.T, -self.position_m @ self.rotation)

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.rotation @ child.rotation, self.apply(child.position_m))


def yaw_pitch_roll_deg(head_rotation: Array) -> Array:
    """A head's turn away from facing the camera: positive to its left, downward, and toward its right shoulder."""
    return Rotation.from_matrix(FACING_CAMERA.T @ head_rotation).as_euler("ZYX", degrees=True)


def unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True))
