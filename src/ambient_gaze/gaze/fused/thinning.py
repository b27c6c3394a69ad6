"""Which samples to keep, so that a model's size and cost are bounded."""

import numpy as np

from ambient_gaze.arrays import Array

MOST_SAMPLES, MOST_WATCHED, ALWAYS_KEPT = 320, 256, 32
MOST_DOUBTED = 32


def worth_keeping(watched: Array, doubted: Array, worth: Array) -> Array:
    """The latest doubted labels are kept in case later ones bear them out, but never in the place of others."""
    kept = doubted & (_count_from_the_end(doubted) <= MOST_DOUBTED)
    kept[~doubted] = _among_believed(watched[~doubted], worth[~doubted])
    return kept


def _among_believed(watched: Array, worth: Array) -> Array:
    """Old watched samples go first. Then the labels that add least: those much like others, and the old."""
    room = max(min(MOST_WATCHED, MOST_SAMPLES - int((~watched).sum())), ALWAYS_KEPT)
    kept = ~watched | (_count_from_the_end(watched) <= room)
    age = _count_from_the_end(~watched)
    worth = np.where(watched | (age <= ALWAYS_KEPT), np.inf, worth / (1 + age / MOST_SAMPLES))
    kept[np.argsort(worth)[: max(int(kept.sum()) - MOST_SAMPLES, 0)]] = False
    return kept


def _count_from_the_end(marked: Array) -> Array:
    return np.cumsum(marked[::-1])[::-1]
