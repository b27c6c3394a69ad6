"""Where the screen really stands: a turn about the camera and a shift, away from where its desk puts it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import from_angles
from ambient_gaze.gaze.fused.desks import Desk
from ambient_gaze.gaze.fused.features import tangents
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen

STATED_TILT_DEG, UNKNOWN_TILT_DEG = 1.0, 10.0  # deviations
WRONG_TILT_DEG, WRONG_TILT_CHANCE = 20.0, 0.03
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)  # a @ _CROSS gives the rows a x e_1, a x e_2, a x e_3


@dataclass(frozen=True, eq=False)
class Placement:
    stated: Screen | None
    desk: Desk
    numbers: Array  # (6,): a rotation vector (rad) and a shift (m), in the frame that the pictures show

    @cached_property
    def adjustment(self) -> Pose:
        return Pose(cv2.Rodrigues(self.numbers[:3])[0], self.numbers[3:])

    @cached_property
    def pose(self) -> Pose:
        assert self.stated
        return self.adjustment @ self.desk.pose(self.stated)

    @cached_property
    def pixel_m(self) -> Array:
        assert self.stated
        return self.desk.size * self.stated.pixel_m

    @property
    def tilt_deg(self) -> float:
        return float(np.degrees(np.arctan2(self.pose.rotation[2, 1], self.pose.rotation[1, 1])))

    def deviations(self) -> Array:
        """How far each number may be from zero before any label."""
        tilt_known = self.stated is not None and self.stated.camera_tilt_deg is not None
        position_known = self.stated is not None and self.stated.camera_xyz_m is not None and not self.desk.side
        turn_deg = [STATED_TILT_DEG if tilt_known else UNKNOWN_TILT_DEG, 3.0, 1.5]
        shift_m = [0.004, 0.004, 0.01] if position_known else [0.01, 0.012, 0.02]
        return np.r_[np.radians(turn_deg), shift_m]

    def solved(self, information: Array, pull: Array) -> tuple["Placement", Array]:
        """The likeliest numbers x and their covariance, for a log likelihood of `x @ pull - x @ information @ x / 2`.

        The tilt is either about what was stated or assumed, or something else altogether, as the evidence has it.
        """
        usual = self.deviations()
        wrong_tilt = np.r_[np.radians(WRONG_TILT_DEG), usual[1:]]
        solutions = []
        for chance, deviations in ((1 - WRONG_TILT_CHANCE, usual), (WRONG_TILT_CHANCE, wrong_tilt)):
            covariance = np.linalg.inv(np.diag(deviations**-2) + information)
            log_evidence = (pull @ covariance @ pull + np.linalg.slogdet(covariance)[1]) / 2 - np.log(deviations).sum()
            solutions.append((np.log(chance) + log_evidence, covariance))
        covariance = max(solutions, key=lambda solution: solution[0])[1]
        return Placement(self.stated, self.desk, covariance @ pull), covariance

    def hits(self, positions_m: Array, axes: Array, angles_rad: Array) -> tuple[Array, Array]:
        """Pixels (n, 2) and their derivatives (n, 2, 2) by the angles. A ray that misses is bent to the plane."""
        to_screen = axes.transpose(0, 2, 1) @ self.pose.rotation
        start_m = (positions_m - self.pose.position_m) @ self.pose.rotation
        along = (from_angles(angles_rad)[:, None] @ to_screen)[:, 0]
        depth = np.maximum(along[:, 2:], 0.2)
        slope, distance_m = along[:, :2] / depth, np.maximum(-start_m[:, 2:], 0.05)
        turns = tangents(angles_rad) @ to_screen
        per_rad = (turns[..., :2] - turns[..., 2:] * slope[:, None]) * (distance_m / depth)[..., None]
        return (start_m[:, :2] + distance_m * slope) / self.pixel_m, (per_rad / self.pixel_m).transpose(0, 2, 1)

    def reported_pose(self, head_m: Array) -> Pose | None:
        """In the optical frame, where a screen of the stated size would look the same from this head."""
        if self.stated is None:
            return None
        position_m = head_m + (self.pose.position_m - head_m) / self.desk.size
        return Pose(self.desk.flip[:, None] * self.pose.rotation, self.desk.flip * position_m)


def placement_jacobian(per_metre: Array, points_m: Array) -> Array:
    """(..., 2, 6), for points (..., 3) on the screen whose two angles change by `per_metre` (..., 2, 3)."""
    return np.concatenate([per_metre @ (points_m @ _CROSS).reshape(*points_m.shape, 3), per_metre], axis=-1)
