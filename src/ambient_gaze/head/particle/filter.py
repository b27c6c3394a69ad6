"""The particle filter over pose and actions (thesis 2.4.1)."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose

KAPPA = 0.2  # the diffusion of the actions, in their deviations
# The thesis's σ is 1. Templates that are turned with the head match more exactly, and bear a narrower one.
SIGMA = 0.25
_ACTION_DEVIATION = 1.8  # ς in (2.12): an expression is held for many frames, so the prior is applied many times
# The diffusion of the pose (metres, radians) is a floor plus a share of the last step (Oka and Sato 2005).
_LEAST_DIFFUSION = np.array([0.0005, 0.0005, 0.002, 0.006, 0.006, 0.006])
_DIFFUSION_BY_STEP = 0.3
_ROUND_DIFFUSIONS = (1.0, 0.6)  # a second, narrower draw makes up for how few particles 11 dimensions get
_KEPT_VELOCITY = 0.8


def state_of(pose: Pose, actions: Array) -> Array:
    """Position, the rotation vector away from facing the camera, actions."""
    return np.concatenate([pose.position_m, Rotation.from_matrix(pose.rotation @ FACING_CAMERA.T).as_rotvec(), actions])


def rotations_of(states: Array) -> Array:
    return Rotation.from_rotvec(states[..., 3:6]).as_matrix() @ FACING_CAMERA


def pose_of(state: Array) -> Pose:
    return Pose(rotations_of(state), state[:3])


class ParticleFilter:
    def __init__(self, state: Array, count: int) -> None:
        self.state = state  # the weighted mean
        self._rng = np.random.default_rng(0)  # so that a run repeats
        self._samples = np.tile(state, (count, 1))
        self._weights = np.full(count, 1 / count)
        self._velocity = np.zeros(len(state))

    def predicted(self, interval_s: float) -> Array:
        return self.state + interval_s * self._velocity

    def step(self, interval_s: float, shortfall: Callable[[Array], Array]) -> None:
        """One frame. `shortfall` gives K - N(u) for states (n, 6 + actions)."""
        move = interval_s * self._velocity
        diffusion = np.full(len(move), KAPPA)
        diffusion[:6] = _LEAST_DIFFUSION + _DIFFUSION_BY_STEP * np.abs(move[:6])
        self._samples += move
        for share in _ROUND_DIFFUSIONS:
            samples = self._resample() + share * diffusion * self._rng.standard_normal(self._samples.shape)  # (2.11)
            logs = (
                -((shortfall(samples) / SIGMA) ** 2 + ((samples[:, 6:] / _ACTION_DEVIATION) ** 2).sum(1)) / 2
            )  # (2.12)
            weights = np.exp(logs - logs.max())
            self._samples, self._weights = samples, weights / weights.sum()
        state = self._weights @ self._samples
        self._velocity[:6] = _KEPT_VELOCITY * (state - self.state)[:6] / interval_s
        self.state = state

    def covariance(self) -> Array:
        strays = (self._samples - self.state)[:, :6]
        return strays.T @ (self._weights[:, None] * strays)

    def _resample(self) -> Array:
        count = len(self._samples)
        chosen = np.searchsorted(self._weights.cumsum(), (np.arange(count) + self._rng.random()) / count)
        return self._samples[chosen.clip(max=count - 1)]
