"""Small Kalman filters of how the network misreads a person, one in each row of a table, which foretell labels.

They have the terms before the network's basis, and no appearance, so that a hundred of them cost a millisecond.
"""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.features import GROUPS
from ambient_gaze.gaze.fused.table import Row, Table

# Chosen on the real recordings, with their own labels and with wrong ones.
DEGREES_OF_FREEDOM, _STUDENT_PEAK = 4, 0.375
LIDS_MISLEAD = 0.2  # the share of labels for which the vertical reading says nothing
NOISE_SHARE, LEAST_NOISE_SHARE, MOST_NOISE_SHARE = 1.0, 0.01, 6.0  # of the network's variance
FEWEST_COUNTED, MOST_COUNTED = 3, 16  # labels over which that share is averaged
_TERMS = GROUPS["basis"].start


def _variances(offset: tuple[float, float], gain: tuple[float, float], others: float) -> Array:
    """(2, terms), from the deviations of the terms' weights across and down."""
    deviations = np.full((2, _TERMS), others)
    deviations[:, GROUPS["offset"].start], deviations[:, GROUPS["gain"].start] = offset, gain
    return deviations**2


_BETWEEN_PEOPLE = _variances(offset=(1.0, 2.5), gain=(1.2, 2.5), others=1.0)
_IN_A_MOVE = _variances(offset=(2.0, 2.0), gain=(0.5, 1.5), others=0.5)
_BETWEEN_LABELS = _variances(offset=(0.05, 0.05), gain=(0.0, 0.0), others=0.0)


@dataclass(frozen=True, eq=False)
class Forecasts:
    """How far each of k filters was off for one label, and how far it expected to be. The arrays are (k, 2)."""

    off_rad: Array
    variance_rad2: Array
    noise_rad2: Array  # the frame's part of that variance
    spread: Array  # (k, 2, terms): the covariance of the filter's weights with its forecast
    has_moved: Array  # (k,): the filter took it that something had moved just before

    def chosen(self, which: Array) -> "Forecasts":
        return Forecasts(*(column[which] for column in vars(self).values()))

    def log_odds(self, solid_angles: Array, excused_surprise: float | None) -> Array:
        """How much likelier the label is if it was looked at than if it fell anywhere in its solid angle.

        Anyone could predict a repeated place, so a repeat can count against a filter, and never for it. It counts
        as far as its chi-squared exceeds `excused_surprise`, which is None for a new place.
        """
        across, down = _student(self.off_rad**2 / self.variance_rad2).T
        deviations_rad = np.sqrt(self.variance_rad2)
        down_by_chance = np.minimum(deviations_rad[:, 1] / np.sqrt(solid_angles + 1e-9) / _STUDENT_PEAK, 1)
        fit = across * ((1 - LIDS_MISLEAD) * down + LIDS_MISLEAD * down_by_chance)
        odds = fit * solid_angles * _STUDENT_PEAK**2 / deviations_rad.prod(1)
        if excused_surprise:
            odds = np.minimum(np.minimum(odds, fit / _student(excused_surprise)), 1)
        return np.log(odds + 1e-30)


def new_filters(count: int) -> Table:
    return {
        "weights": np.zeros((count, 2, _TERMS)),
        "covariance": np.broadcast_to(_diagonal(_BETWEEN_PEOPLE), (count, 2, _TERMS, _TERMS)),
        "noise_share": np.full((count, 2), NOISE_SHARE),
        "counted": np.full(count, FEWEST_COUNTED),
    }


def forecast(filters: Table, which: Array, has_moved: Array, sample: Row, misses_rad: Array) -> Forecasts:
    """By the filters in rows `which`, for a label that the network missed by `misses_rad` (k, 2)."""
    terms = sample["terms"][:, :_TERMS]
    spread = (filters["covariance"] @ terms[..., None])[which, ..., 0] + has_moved[:, None, None] * (_IN_A_MOVE * terms)
    noise_rad2 = filters["noise_share"][which] * sample["noise_rad2"]
    variance_rad2 = (spread * terms).sum(2) + noise_rad2 + sample["label_rad2"]
    off_rad = misses_rad - (filters["weights"] * terms).sum(2)[which]
    return Forecasts(off_rad, variance_rad2, noise_rad2, spread, has_moved)


def updated(filters: Table, forecasts: Forecasts, learns: Array) -> Table:
    """Kalman's update, in which a wide miss counts for less, and a step toward the noise that the miss shows."""
    surprises = forecasts.off_rad**2 / forecasts.variance_rad2
    trust = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + surprises)
    gain = forecasts.spread * (learns[:, None] * np.minimum(trust, 1) / forecasts.variance_rad2)[..., None]
    change = _diagonal(_BETWEEN_LABELS + forecasts.has_moved[:, None, None] * _IN_A_MOVE)
    counted = np.minimum(np.where(forecasts.has_moved, FEWEST_COUNTED, filters["counted"]) + learns, MOST_COUNTED)
    rate = (2 * learns / counted)[:, None] * forecasts.noise_rad2 / forecasts.variance_rad2
    noise_share = filters["noise_share"] * (1 + rate * (trust * surprises - 1))
    return {
        "weights": filters["weights"] + gain * forecasts.off_rad[..., None],
        "covariance": filters["covariance"] + change - gain[..., None] * forecasts.spread[..., None, :],
        "noise_share": np.clip(noise_share, LEAST_NOISE_SHARE, MOST_NOISE_SHARE),
        "counted": counted,
    }


def _student(surprise: Array | float) -> Array:
    """Student's density, as a share of its peak."""
    return np.power(1 + surprise / DEGREES_OF_FREEDOM, -(DEGREES_OF_FREEDOM + 1) / 2)


def _diagonal(variances: Array) -> Array:
    return variances[..., None] * np.eye(_TERMS)
