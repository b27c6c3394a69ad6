"""With no labels, a person's vertical offset settles from where they look and what there is to look at.

The network reads each person too high or too low by an `offset` of their own, since lids differ. People look at the
screen, or near the camera, more than at any other place of that size; but they may all along be busy with something
else, which lies a `shift` away. Both are weighed on one grid, so a look that is far off moves little. A shift
of a few degrees cannot be told from an offset, so the stated doubt is left as it was. docs/eyes.md has the equations.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import SURROUNDINGS_SIZE, Eyes, to_angles
from ambient_gaze.geometry.screen import Screen

# Chosen on real people who look near a camera or at a laptop, also when only their highest or lowest looks are shown.
OFFSET_RAD = np.radians(4.7)  # the offset's deviation between people
READING_RAD = np.radians([2.0, 2.5])  # how far one place is misread, across and down, the offset aside
EDGE_RAD = np.radians(3.5)  # the screen's edges are less sharp than that, since a person's gain is unknown too
AROUND_CAMERA_RAD = np.radians([12.0, 8.0])  # how widely eyes wander over whatever carries the camera
ANYWHERE_RAD = np.radians([25.0, 20.0])
SAME_PLACE_RAD = np.radians(3.0)
MOST_PLACES = 48
# Eyes' surroundings mostly correlate by less than the first between people, and by more than the second for one person.
LIKENESSES = (0.8, 0.9)

_OFFSETS_RAD = OFFSET_RAD * np.linspace(-3.5, 3.5, 29)[:, None]
_EDGE_MIDDLES = np.array([[0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]])
_SHIFTS_RAD = np.radians(np.arange(-40, 51, 2.0))


@dataclass(frozen=True)
class Habit:
    """How people look at one kind of thing."""

    attending: float  # the chance that it is this thing that they are busy with
    shift_rad: float  # how far from it their looks centre even so
    at_lens: float  # the share of looks that go to the camera itself
    astray: float  # and the share that go anywhere
    most_offset_rad: float  # bounds the harm to someone whose looks all lie a little above or below it


AT_A_SCREEN = Habit(
    attending=0.85, shift_rad=np.radians(2.0), at_lens=0.02, astray=0.15, most_offset_rad=np.radians(10)
)
AT_A_CAMERA = Habit(attending=0.6, shift_rad=np.radians(3.0), at_lens=0.1, astray=0.15, most_offset_rad=np.radians(4.5))


class Settling:
    """Angles are in the crops' axes, where the camera is at zero."""

    def __init__(self, screen: Screen | None) -> None:
        self._habit = habit = AT_A_SCREEN if screen else AT_A_CAMERA
        self._edges_m = screen and screen.pose().apply(screen.to_metres(_EDGE_MIDDLES * screen.size_px))
        shifts = habit.attending * _normal(_SHIFTS_RAD, habit.shift_rad)
        shifts += (1 - habit.attending) / np.ptp(_SHIFTS_RAD)
        self._log_prior = np.log(_normal(_OFFSETS_RAD, OFFSET_RAD) * shifts).ravel()
        # One row for each place that was looked at. The oldest is written over.
        self._angles_rad = np.zeros((MOST_PLACES, 2))
        self._surroundings = np.zeros((MOST_PLACES, SURROUNDINGS_SIZE), np.float32)
        self._log_likelihoods = np.zeros((MOST_PLACES, len(self._log_prior)), np.float32)
        self._count = 0

    def update(self, eyes: Eyes, angles_rad: Array) -> float:
        """How much too low the eyes are read, given that these read as `angles_rad`."""
        # The offset belongs to how the eyes look, so what was seen of another face or in another light counts less.
        weights = np.interp(self._surroundings @ eyes.surroundings, LIKENESSES, (0, 1)).astype(np.float32)
        is_near = np.linalg.norm(self._angles_rad - angles_rad, axis=1) < SAME_PLACE_RAD
        if not (weights[is_near] > 0.5).any():  # a long look says no more than a short one
            row, self._count = self._count % MOST_PLACES, self._count + 1
            self._angles_rad[row], self._surroundings[row], weights[row] = angles_rad, eyes.surroundings, 1
            self._log_likelihoods[row] = np.log(self._likelihood(eyes, angles_rad)).ravel()
        log_posterior = self._log_prior + weights @ self._log_likelihoods
        chances = np.exp(log_posterior - log_posterior.max()).reshape(len(_OFFSETS_RAD), -1).sum(1)
        mean_rad, most_rad = float(chances @ _OFFSETS_RAD[:, 0] / chances.sum()), self._habit.most_offset_rad
        return min(max(mean_rad, -most_rad), most_rad)

    def _likelihood(self, eyes: Eyes, angles_rad: Array) -> Array:
        """Of one reading, for each offset and shift."""
        habit, across_rad, down_rad = self._habit, angles_rad[0], angles_rad[1] - _OFFSETS_RAD
        if self._edges_m is None:
            on_it = _normal(across_rad, AROUND_CAMERA_RAD[0]) * _normal(down_rad - _SHIFTS_RAD, AROUND_CAMERA_RAD[1])
        else:
            screen_rad = to_angles((self._edges_m - eyes.head.position_m) @ eyes.axes)
            on_it = _between(across_rad, screen_rad[:, 0], EDGE_RAD)
            on_it = on_it * _between(down_rad - _SHIFTS_RAD, screen_rad[:, 1], EDGE_RAD)
        at_lens = _normal(across_rad, READING_RAD[0]) * _normal(down_rad, READING_RAD[1])
        astray = _normal(angles_rad, ANYWHERE_RAD).prod()
        return (1 - habit.at_lens - habit.astray) * on_it + habit.at_lens * at_lens + habit.astray * astray


def _normal(value: Array, deviation: Array | float) -> Array:
    return np.exp(-0.5 * (value / deviation) ** 2) / (deviation * np.sqrt(2 * np.pi))


def _between(value: Array, ends: Array, blur: float) -> Array:
    """An even density between two ends, blurred."""
    low, high = ends.min(), ends.max() + 1e-6
    return (ndtr((high - value) / blur) - ndtr((low - value) / blur)) / (high - low)
