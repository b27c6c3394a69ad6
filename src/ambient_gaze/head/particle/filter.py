"""The particle filter over pose and actions (thesis 2.4.1)."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose

KAPPA = 0.2  # the diffusion of the actions, in their deviations
SIGMA = 1.0  # of the summed correlation (2.12)
# The diffusion of the pose (metres, radians) is this floor plus a share of the last step (Oka and Sato 2005).
LEAST_DIFFUSION = np.array([0.0005, 0.0005, 0.002, 0.006, 0.006, 0.006])
DIFFUSION_BY_STEP = 0.4
ROUNDS = 1
PRIOR = 1.0
DAMP = 0.9


def state_of(pose: Pose, actions: Array) -> Array:
    """Position, the rotation vector away from facing the camera, actions."""
    return np.concatenate([pose.position_m, Rotation.from_matrix(pose.rotation @ FACING_CAMERA.T).as_rotvec(), actions])


def rotations_of(states: Array) -> Array:
    return Rotation.from_rotvec(states[..., 3:6]).as_matrix() @ FACING_CAMERA


def pose_of(state: Array) -> Pose:
    return Pose(rotations_of(state), state[:3])


class ParticleFilter:
    def __init__(self, state: Array, count: int, rng: np.random.Generator) -> None:
        self.state = state  # the weighted mean
        self._rng = rng
        self._samples = np.tile(state, (count, 1))
        self._weights = np.full(count, 1 / count)
        self._velocity = np.zeros(len(state))

    def predicted(self, interval_s: float) -> Array:
        return self.state + interval_s * self._velocity

    def step(self, interval_s: float, shortfall: Callable[[Array], Array]) -> None:
        """One frame. `shortfall` gives K - N(u) for states (n, 6 + actions)."""
        move = interval_s * self._velocity
        diffusion = np.full(len(move), KAPPA)
        diffusion[:6] = LEAST_DIFFUSION + DIFFUSION_BY_STEP * np.abs(move[:6])
        for _ in range(ROUNDS):
            samples = self._resample() + move + diffusion * self._rng.standard_normal(self._samples.shape)  # (2.11)
            logs = -(shortfall(samples) ** 2) / (2 * SIGMA**2) - PRIOR * (samples[:, 6:] ** 2).sum(1) / 2  # (2.12)
            weights = np.exp(logs - logs.max())
            self._samples, self._weights = samples, weights / weights.sum()
            move, diffusion = np.zeros_like(move), diffusion * 0.6
        state = self._weights @ self._samples
        self._velocity[:6] = DAMP * (state - self.state)[:6] / interval_s
        self.state = state

    def covariance(self) -> Array:
        strays = (self._samples - self.state)[:, :6]
        return strays.T @ (self._weights[:, None] * strays)

    def _resample(self) -> Array:
        count = len(self._samples)
        chosen = np.searchsorted(self._weights.cumsum(), (np.arange(count) + self._rng.random()) / count)
        return self._samples[chosen.clip(max=count - 1)]
