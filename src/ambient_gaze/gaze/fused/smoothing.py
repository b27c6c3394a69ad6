"""Steady in a fixation, and no lag in a saccade: a Kalman filter that weighs, each frame, whether the eyes jumped."""

import math

import numpy as np

from ambient_gaze.arrays import Array

SACCADES_PER_S, SACCADE_RAD = 1.5, 0.15
WANDER_RAD2_PER_S = np.radians(1.2) ** 2  # drift and slow pursuit
JITTER_MARGIN = 1.5
LONGEST_GAP_S = 0.6


class Smoother:
    """Works on two angles that stay the same while the head moves and the eyes hold their point."""

    def __init__(self) -> None:
        self.fixation_start_ns = 0
        self.angles_rad, self._variance_rad2 = np.zeros(2), np.zeros(2)
        self._stamp_ns: int | None = None
        self._last_rad = np.zeros(2)
        self._jitter_share = np.full(2, 0.1)  # of the network's variance, the part that changes from frame to frame

    def update(self, stamp_ns: int, angles_rad: Array, noise_rad2: Array) -> Array:
        elapsed_s = math.inf if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / 1e9
        jitter_rad2 = JITTER_MARGIN**2 * self._jitter_share * noise_rad2
        if 0 < elapsed_s <= LONGEST_GAP_S:
            # A running lower quartile of the squared steps, which saccades do not reach.
            larger = (angles_rad - self._last_rad) ** 2 > 0.2 * self._jitter_share * noise_rad2
            self._jitter_share = np.clip(self._jitter_share * np.exp(0.08 * (larger - 0.75)), 0.003, 4)
            jumped = self._follow(angles_rad, jitter_rad2, elapsed_s)
        else:
            self.angles_rad, self._variance_rad2, jumped = angles_rad, jitter_rad2, True
        self.fixation_start_ns = stamp_ns if jumped else self.fixation_start_ns
        self._stamp_ns, self._last_rad = stamp_ns, angles_rad
        return self.angles_rad

    def _follow(self, angles_rad: Array, jitter_rad2: Array, elapsed_s: float) -> bool:
        change_rad = angles_rad - self.angles_rad
        before_rad2 = self._variance_rad2 + np.array([[WANDER_RAD2_PER_S * elapsed_s], [SACCADE_RAD**2]])
        expected_rad2 = before_rad2 + jitter_rad2
        held, jumped = (-(change_rad**2 / expected_rad2 + np.log(expected_rad2)).sum(1) / 2).tolist()
        chance = 0.5 + 0.5 * math.tanh((jumped - held + math.log(SACCADES_PER_S * elapsed_s)) / 2)
        chances, gains = np.array([1 - chance, chance]), before_rad2 / expected_rad2
        gain = chances @ gains
        self.angles_rad = self.angles_rad + gain * change_rad
        self._variance_rad2 = gain * jitter_rad2 + chances @ (gains - gain) ** 2 * change_rad**2
        return chance > 0.5
