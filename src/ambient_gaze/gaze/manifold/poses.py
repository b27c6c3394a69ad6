"""The head poses of one cluster, and how like them another is (thesis 3.1 and 3.14)."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose

KAPPA = 2.0  # κ_t and κ_r
JOIN_SIMILARITY = 0.012  # τ_x, for millimetres and quaternions
# (3.1) divides by zero for a cluster of one. A quaternion moves by half the angle in radians.
LEAST_VARIANCES = np.array([20.0, np.radians(3.0) / 2]) ** 2
_PARTS = [0, 3]  # where the translation and the rotation start in a pose vector


def pose_vector(head: Pose) -> Array:
    """The translation in millimetres, then the quaternion of the turn from facing the camera, whose sign is safe."""
    turn = Pose(FACING_CAMERA.T @ head.rotation, head.position_m)
    return np.concatenate([1000 * head.position_m, turn.quaternion_xyzw])


@dataclass(frozen=True, eq=False)
class PoseSpread:
    mean: Array  # (7,)
    variances: Array  # (2,): of the translation and of the rotation
    count: int

    @classmethod
    def around(cls, pose: Array) -> "PoseSpread":
        return cls(pose, np.zeros(2), 1)

    def including(self, pose: Array) -> "PoseSpread":
        """(3.14)"""
        mean = (self.count * self.mean + pose) / (self.count + 1)
        spread = np.add.reduceat((pose - mean) * (pose - self.mean), _PARTS)
        return PoseSpread(mean, (self.count * self.variances + spread) / (self.count + 1), self.count + 1)


def log_similarities(pose: Array, means: Array, variances: Array) -> Array:
    """The logarithm of (3.1) for each cluster, given their stacked means and variances."""
    widths = KAPPA * np.maximum(variances, LEAST_VARIANCES)
    distances = np.add.reduceat((pose - means) ** 2, _PARTS, axis=1)
    return -0.5 * (distances / widths + np.log(2 * np.pi * widths)).sum(1)
