"""The reprojection error of a face (2.4, 2.5), and the pose and actions that minimise it in one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.face_model import deform

_CROSS_PRODUCTS = np.cross(np.eye(3), np.eye(3)[:, None]).transpose(1, 2, 0)  # [k] @ p is the k-th axis x p
_OUTLIER_DEVIATIONS = 3.0


@dataclass(frozen=True, eq=False)
class Noise:
    """How far measured points stray from the model's."""

    deviations_m: Array  # (points,): of each one's distance across the view
    whitening: Array | None = None  # for errors that go together: makes the flattened residuals independent

    def weigh(self, misses_m: Array, slopes: Array) -> tuple[Array, Array]:
        """Flat residuals and their derivatives in deviations, with the pull of outliers limited."""
        sizes = np.hypot(misses_m[0], misses_m[1]) / (_OUTLIER_DEVIATIONS * self.deviations_m)
        if self.whitening is None:
            weights = 1 / (self.deviations_m * np.sqrt(1 + sizes * sizes))  # Cauchy's loss
            return (misses_m * weights).ravel(), (slopes * weights).reshape(len(slopes), -1)
        rows = np.concatenate([(misses_m / np.maximum(sizes, 1))[None], slopes], dtype=np.float32)
        white = (rows.reshape(len(rows), -1) @ self.whitening).astype(float)
        return white[0], white[1:]


@dataclass(frozen=True, eq=False)
class Sighting:
    """The model's points as measured in one frame, by a virtual camera that is turned toward the face."""

    axes: Array  # (3, 3): that camera's axes as columns, in the optical frame
    distance_m: float
    points_m: Array  # (2, points) on its picture plane at `distance_m`; a third row holds depths where they are known
    noise: Noise


@dataclass(frozen=True, eq=False)
class Fit:
    pose: Pose
    actions: Array
    information: Array  # (6, 6): the inverse covariance of a `nudge` to the pose, if the noise is as stated
    misfit: float  # the mean squared residual: about 1 if the noise is as stated


def nudge(pose: Pose, step: Array) -> Pose:
    """Shift by step[:3] and turn by the rotation vector step[3:6], both along the optical axes."""
    return Pose(cv2.Rodrigues(step[3:6])[0] @ pose.rotation, pose.position_m + step[:3])


def nudge_between(start: Pose, end: Pose) -> Array:
    turn = end.rotation @ start.rotation.T
    sine = (turn - turn.T)[(2, 0, 1), (1, 2, 0)] / 2
    length = np.sqrt(sine @ sine)
    angle = np.arctan2(length, (turn.trace() - 1) / 2)
    return np.concatenate([end.position_m - start.position_m, sine * (angle / length if length else 1)])


def linearise(sighting: Sighting, pose: Pose, points_m: Array, basis_m: Array) -> tuple[Array, Array]:
    """Weighted residuals (n,), and the prediction's derivatives (6 + b, n) by a nudge and along `basis_m` (b, 3, k)."""
    to_view = sighting.axes.T
    rotation = to_view @ pose.rotation
    seen_m = rotation @ points_m + (to_view @ pose.position_m)[:, None]
    slopes = np.empty((6 + len(basis_m), *points_m.shape))
    slopes[:3] = sighting.axes[:, :, None]
    slopes[3:6] = to_view @ _CROSS_PRODUCTS @ pose.rotation @ points_m
    slopes[6:] = rotation @ basis_m
    nearness = 1 / seen_m[2]
    rays = seen_m[:2] * nearness
    slopes[:, :2] = (slopes[:, :2] - slopes[:, 2:] * rays) * (nearness * sighting.distance_m)
    seen_m[:2] = rays * sighting.distance_m
    seen_m[2] -= sighting.distance_m
    rows = len(sighting.points_m)
    return sighting.noise.weigh(sighting.points_m - seen_m[:rows], slopes[:, :rows])


def fit_frame(sighting: Sighting, face_m: Array, pose: Pose, actions: Array, steps: int) -> Fit:
    """Gauss-Newton on the pose and the actions of one person's linear model, from a first guess."""
    prior = np.diag(np.arange(6 + len(actions)) >= 6).astype(float)
    for _ in range(steps):
        misses, slopes = linearise(sighting, pose, deform(face_m, actions), face_m[1:])
        pull = slopes @ misses
        pull[6:] -= actions
        covariance = np.linalg.inv(slopes @ slopes.T + prior)
        step = covariance @ pull
        pose, actions = nudge(pose, step), actions + step[6:]
    left = misses - step @ slopes
    return Fit(pose, actions, np.linalg.inv(covariance[:6, :6]), float(left @ left) / len(left))
