"""How well the eyes foretell the labels, for each of many offsets in time.

The eyes jump to a point before it is clicked and leave it soon after, so only offsets within that stay do well.
"""

import numpy as np

from ambient_gaze.arrays import Array

STRAY_SHARE = 0.2  # of labels, made while looking elsewhere
USUAL_MISS_RAD, USUAL_MISS_LABELS = np.radians(3.0), 2  # the scatter that is expected, and the weight of that guess
UNIT_GAIN_RAD2 = np.radians(4.0) ** 2  # angles that spread less than this say little about the gain
_REWEIGHTINGS = 3


def agreement(read_rad: Array, wanted_rad: Array) -> Array:
    """For each offset, the log-likelihood that the labels gain from knowing the eyes.

    Both arrays are (labels, offsets, 2), with NaN where the eyes were not seen. Each angle of a label is foretold by a
    line through the other labels, so that a person's bias, a wrong desk or a mirror is not held against an offset.
    """
    seen = np.isfinite(read_rad[..., :1])
    if not seen.any():
        return np.zeros(seen.shape[1])
    known_rad = wanted_rad[seen[..., 0]]
    read_rad, wanted_rad = np.where(seen, read_rad, 0), np.where(seen, wanted_rad, 0)
    unaided = _log_density(wanted_rad - known_rad.mean(0), known_rad.var(0) + USUAL_MISS_RAD**2)
    weights = seen.astype(float)
    for _ in range(_REWEIGHTINGS):
        misses_rad = _left_out_misses(read_rad, wanted_rad, weights)
        squares_rad2 = (weights * misses_rad**2).sum(0) + USUAL_MISS_LABELS * USUAL_MISS_RAD**2
        variance_rad2 = squares_rad2 / (weights.sum(0) + USUAL_MISS_LABELS)
        looked = np.log(1 - STRAY_SHARE) + _log_density(misses_rad, variance_rad2) - unaided
        gains = np.logaddexp(looked, np.log(STRAY_SHARE))
        weights = seen * np.exp(looked - gains)
    return (seen * gains).sum(0)[:, 0]


def _left_out_misses(read_rad: Array, wanted_rad: Array, weights: Array) -> Array:
    total = weights.sum(0) + 1e-3
    read_rad, wanted_rad = (angles - (weights * angles).sum(0) / total for angles in (read_rad, wanted_rad))
    spread_rad2 = (weights * read_rad**2).sum(0) + UNIT_GAIN_RAD2
    gain = ((weights * read_rad * wanted_rad).sum(0) + UNIT_GAIN_RAD2) / spread_rad2
    leverage = weights * (1 / total + read_rad**2 / spread_rad2)
    return (wanted_rad - gain * read_rad) / np.maximum(1 - leverage, 1e-4)


def _log_density(misses_rad: Array, variance_rad2: Array) -> Array:
    return -0.5 * (misses_rad**2 / variance_rad2 + np.log(variance_rad2)).sum(2, keepdims=True)
