"""Steady in a fixation, and no lag in a saccade.

A few guesses of when the present fixation began are kept, each with a Kalman filter and a chance (Adams and MacKay's
online detection of change points, 2007). A large jump wins at once, a small one once it has lasted, and one bad frame
is forgotten with the next.
"""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import from_angles, to_angles

SACCADES_PER_S, SACCADE_RAD = 0.4, 0.15
WANDER_RAD2_PER_S = math.radians(1.2) ** 2  # drift and slow pursuit
LONGEST_GAP_S = 0.6
GUESSES, DEGREES_OF_FREEDOM = 3, 20
STEPS_KEPT, STARTS_KEPT = 45, 256
# Chosen on the real recordings. Neighbouring frames err alike, so a median step understates the jitter many times.
JITTER_PER_SQUARED_STEP = 25.0
LEAST_JITTER_SHARE, MOST_JITTER_SHARE = 0.01, 0.3  # of the network's variance
FLUTTER_POWER, FLUTTER_FADE_S, USUAL_NOISE_S = 3.0, 0.15, 0.4

Pair = tuple[float, float]  # across and down; at this size plain numbers are quicker than arrays


class Jitter:
    """Measures how much the angles scatter from frame to frame.

    The network's variance cannot say, since most of its error stays the same throughout a fixation. It only tells a
    poor frame from a good one, so the jitter is measured as a share of it.
    """

    def __init__(self) -> None:
        self._shares = (deque([0.0], STEPS_KEPT), deque([0.0], STEPS_KEPT))
        self._usual_log_noise = self._log_flutter = 0.0

    def note_step(self, step_rad: Array, noise_rad2: Array) -> None:
        for shares, share in zip(self._shares, (step_rad**2 / noise_rad2).tolist(), strict=True):
            shares.append(JITTER_PER_SQUARED_STEP * share)

    def variance_rad2(self, noise_rad2: Array, elapsed_s: float) -> Pair:
        flutter = self._flutter(math.log(noise_rad2.sum()), elapsed_s)
        across, down = (  # a median leaves out the saccades
            noise * flutter * min(max(median(shares), LEAST_JITTER_SHARE), MOST_JITTER_SHARE)
            for noise, shares in zip(noise_rad2.tolist(), self._shares, strict=True)
        )
        return across, down

    def _flutter(self, log_noise: float, elapsed_s: float) -> float:
        """A sudden rise in the network's doubt is a lid on its way to or from a blink: such frames are worth less."""
        rise = log_noise - self._usual_log_noise
        rate = 1 - math.exp(-elapsed_s / USUAL_NOISE_S) if rise > 0 else min(10 * elapsed_s, 1)
        self._usual_log_noise += rate * rise
        faded = self._log_flutter * math.exp(-min(elapsed_s, 0.04) / FLUTTER_FADE_S)
        self._log_flutter = min(max(log_noise - self._usual_log_noise, faded), 2.0)
        return math.exp(FLUTTER_POWER * self._log_flutter)


class Guess(NamedTuple):
    chance: float
    start_ns: int
    angles_rad: Pair
    variance_rad2: Pair

    def after(self, seen_rad: Pair, jitter_rad2: Pair, turn_rad: Pair, elapsed_s: float) -> "Guess":
        """Kalman's update under Student's noise. `turn_rad` is how the angles changed because the head moved."""
        before_rad2 = [variance + WANDER_RAD2_PER_S * elapsed_s for variance in self.variance_rad2]
        off_rad = [seen_rad[axis] - self.angles_rad[axis] - turn_rad[axis] for axis in (0, 1)]
        expected_rad2 = [before_rad2[axis] + jitter_rad2[axis] for axis in (0, 1)]
        surprise = off_rad[0] ** 2 / expected_rad2[0] + off_rad[1] ** 2 / expected_rad2[1]
        fit = (1 + surprise / DEGREES_OF_FREEDOM) ** (-1 - DEGREES_OF_FREEDOM / 2) / math.sqrt(math.prod(expected_rad2))
        doubt = max((DEGREES_OF_FREEDOM + surprise) / (DEGREES_OF_FREEDOM + 2), 1)
        across, down = (1 / (1 + before_rad2[axis] / (doubt * jitter_rad2[axis])) for axis in (0, 1))  # one less gain
        angles_rad = seen_rad[0] - across * off_rad[0], seen_rad[1] - down * off_rad[1]
        return Guess(self.chance * fit, self.start_ns, angles_rad, (across * before_rad2[0], down * before_rad2[1]))


class Smoother:
    """Smooths the point looked at, which is taken to be as far away as the camera, so the head may move meanwhile."""

    def __init__(self) -> None:
        self._jitter = Jitter()
        self._guesses: list[Guess] = []  # the likeliest first
        self._starts_ns: deque[int] = deque(maxlen=STARTS_KEPT)
        self._stamp_ns: int | None = None
        self._seen_rad: Array = np.zeros(2)
        self._steady_rad: Array = np.zeros(2)
        self._point_m: Array = np.zeros(3)

    def fixation_start_ns(self, stamp_ns: int) -> int:
        """Of the fixation that held this moment, or the moment itself if that is forgotten."""
        return next((start_ns for start_ns in reversed(self._starts_ns) if start_ns <= stamp_ns), stamp_ns)

    def update(self, stamp_ns: int, origin_m: Array, direction: Array, noise_rad2: Array) -> Array:
        """The steadied direction."""
        elapsed_s = math.inf if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / 1e9
        seen_rad, held_rad = to_angles(np.array([direction, self._point_m - origin_m]))
        if 0 < elapsed_s <= LONGEST_GAP_S:
            turn_rad = held_rad - self._steady_rad
            self._jitter.note_step(seen_rad - self._seen_rad - turn_rad, noise_rad2)
            jitter_rad2 = self._jitter.variance_rad2(noise_rad2, elapsed_s)
            self._follow(stamp_ns, _pair(seen_rad), jitter_rad2, _pair(turn_rad), elapsed_s)
        else:
            jitter_rad2 = self._jitter.variance_rad2(noise_rad2, abs(elapsed_s))
            self._guesses = [Guess(1.0, stamp_ns, _pair(seen_rad), jitter_rad2)]
        self._note_start(self._guesses[0].start_ns)
        self._stamp_ns, self._seen_rad = stamp_ns, seen_rad
        self._steady_rad = np.dot([each.chance for each in self._guesses], [each.angles_rad for each in self._guesses])
        steady = from_angles(self._steady_rad)
        self._point_m = origin_m + math.sqrt(origin_m @ origin_m) * steady
        return steady

    def _follow(self, stamp_ns: int, seen_rad: Pair, jitter_rad2: Pair, turn_rad: Pair, elapsed_s: float) -> None:
        saccade = Guess(SACCADES_PER_S * elapsed_s, stamp_ns, _pair(self._steady_rad), (SACCADE_RAD**2,) * 2)
        guesses = [guess.after(seen_rad, jitter_rad2, turn_rad, elapsed_s) for guess in (*self._guesses, saccade)]
        guesses = sorted(guesses, reverse=True)[:GUESSES]
        total = sum(guess.chance for guess in guesses)
        self._guesses = [guess._replace(chance=guess.chance / total) for guess in guesses]

    def _note_start(self, start_ns: int) -> None:
        while self._starts_ns and self._starts_ns[-1] >= start_ns:  # a saccade can be taken back
            self._starts_ns.pop()
        self._starts_ns.append(start_ns)


def _pair(angles_rad: Array) -> Pair:
    across, down = angles_rad.tolist()
    return across, down
