"""Steady in a fixation, and no lag in a saccade: a Kalman filter that weighs, each frame, whether the eyes jumped."""

import math
from collections import deque
from statistics import median

import numpy as np

from ambient_gaze.arrays import Array

SACCADES_PER_S, SACCADE_RAD = 0.7, 0.15
WANDER_RAD2_PER_S = np.radians(1.2) ** 2  # drift and slow pursuit
LONGEST_GAP_S = 0.6
STEPS_KEPT = 45
MEDIAN_SQUARED_STEP = 0.91  # between two independent normal values, in their variance
LEAST_JITTER_SHARE, MOST_JITTER_SHARE = 1e-3, 1.0  # of the network's variance
# Chosen on the rendered clicks and the real pursuit recordings.
HEAVY_TAILS = 4.0  # the jitter is heavy-tailed and alike in neighbouring frames, so a median step understates it
FLUTTER_POWER, FLUTTER_FADE_S, USUAL_NOISE_S = 2.5, 0.15, 0.4


class Jitter:
    """Measures how much the angles scatter from frame to frame.

    The network's variance cannot say, since most of its error stays the same throughout a fixation. It only tells a
    poor frame from a good one, so the jitter is measured as a share of it.
    """

    def __init__(self) -> None:
        self._shares: tuple[deque[float], ...] = (deque([0.0], STEPS_KEPT), deque([0.0], STEPS_KEPT))
        self._last_rad: Array | None = None
        self._usual_log_noise = self._log_flutter = 0.0

    def variance_rad2(self, angles_rad: Array, noise_rad2: Array, elapsed_s: float) -> Array:
        if self._last_rad is not None and elapsed_s <= LONGEST_GAP_S:
            squared_steps = (angles_rad - self._last_rad) ** 2 / noise_rad2
            for shares, squared_step in zip(self._shares, squared_steps.tolist(), strict=True):
                shares.append(min(squared_step / MEDIAN_SQUARED_STEP, MOST_JITTER_SHARE))
        self._last_rad = angles_rad
        share = [max(median(shares), LEAST_JITTER_SHARE) for shares in self._shares]  # a median leaves out saccades
        return noise_rad2 * share * (HEAVY_TAILS * self._flutter(math.log(noise_rad2.sum()), elapsed_s))

    def _flutter(self, log_noise: float, elapsed_s: float) -> float:
        """A sudden rise in the network's doubt is a lid on its way to or from a blink: such frames are worth less."""
        rise = log_noise - self._usual_log_noise
        rate = 1 - math.exp(-elapsed_s / USUAL_NOISE_S) if rise > 0 else min(10 * elapsed_s, 1)
        self._usual_log_noise += rate * rise
        faded = self._log_flutter * math.exp(-min(elapsed_s, 0.04) / FLUTTER_FADE_S)
        self._log_flutter = min(max(log_noise - self._usual_log_noise, faded), 2.0)
        return math.exp(FLUTTER_POWER * self._log_flutter)


class Smoother:
    """Works on two angles that stay the same while the head moves and the eyes hold their point."""

    def __init__(self) -> None:
        self.fixation_start_ns = 0
        self.angles_rad: Array = np.zeros(2)
        self._variance_rad2: Array = np.zeros(2)
        self._stamp_ns: int | None = None
        self._jitter = Jitter()

    def update(self, stamp_ns: int, angles_rad: Array, noise_rad2: Array) -> Array:
        elapsed_s = math.inf if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / 1e9
        jitter_rad2 = self._jitter.variance_rad2(angles_rad, noise_rad2, abs(elapsed_s))
        if 0 < elapsed_s <= LONGEST_GAP_S:
            jumped = self._follow(angles_rad, jitter_rad2, elapsed_s)
        else:
            self.angles_rad, self._variance_rad2, jumped = angles_rad, jitter_rad2, True
        self.fixation_start_ns = stamp_ns if jumped else self.fixation_start_ns
        self._stamp_ns = stamp_ns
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
