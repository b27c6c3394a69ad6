"""The network's landmarks as a measurement of the face model: its known bias taken out, its errors described."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import view_axes
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from ambient_gaze.head.fitting import Noise, Sighting
from ambient_gaze.head.landmarks import Landmarks

_LEFT_POWERS, _UP_POWERS = np.array([(i, j) for i in range(4) for j in range(4 - i)]).T
_MOST_BEARING = np.array([0.75, 0.6])  # sines of the widest turns that the bias was measured at
_FLOORS_M = (0.0003, 0.0003, 0.003)  # across, down, in depth


def bias_terms(pose: Pose) -> Array:
    """The cubic's terms in the direction from which the camera sees the face."""
    left, up = np.clip((unit(pose.position_m) @ pose.rotation)[1:], -_MOST_BEARING, _MOST_BEARING)
    return left**_LEFT_POWERS * up**_UP_POWERS


@dataclass(frozen=True, eq=False)
class LandmarkGauge:
    numbers: Array  # (k,): the landmarks that are used
    mean_m: Array  # (3, k): where they are on the mean face
    bias_m: Array  # (terms, 3 k)
    noise: Noise

    def sight(self, landmarks: Landmarks, camera: Camera) -> tuple[Sighting, Pose]:
        """The measurement, and a rough pose to start a fit from."""
        pixels = landmarks.points_px[self.numbers]
        rays = np.ones((3, len(pixels)))
        rays[:2] = camera.normalise(pixels).T
        level = view_axes(Pose(FACING_CAMERA, rays.mean(1)))
        points = level.T @ rays
        points /= points[2]
        points[2] = landmarks.depths_px[self.numbers] * np.sqrt(points[:2].var(1).sum() / pixels.var(0).sum())
        points[2] -= points[2].mean()

        middle_m = self.mean_m.mean(1)
        spread_m = self.mean_m - middle_m[:, None]
        u, singular, vt = np.linalg.svd(points @ spread_m.T)
        u[:, 2] *= np.sign(np.linalg.det(u @ vt))
        rotation = level @ u @ vt
        distance_m = float((spread_m * spread_m).sum() / singular.sum())
        pose = Pose(rotation, level[:, 2] * distance_m - rotation @ middle_m)

        axes = view_axes(Pose(rotation, level[:, 2]))
        points_m = axes.T @ level @ points * distance_m - (bias_terms(pose) @ self.bias_m).reshape(3, -1)
        return Sighting(axes, distance_m, points_m, self.noise), pose


def landmark_noise(factors_m: Array, own_m: Array) -> Noise:
    """Errors as measured on renders, plus a floor for how real faces differ from those."""
    count = len(own_m) // 3
    covariance = factors_m.T @ factors_m + np.diag(own_m**2 + np.repeat(_FLOORS_M, count) ** 2)
    deviations_m = np.sqrt(covariance.diagonal().reshape(3, count)[:2].sum(0))
    covariance[2 * count :, 2 * count :] += 1.0  # the network's depths have no common zero
    return Noise(deviations_m, np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32, order="C"))
