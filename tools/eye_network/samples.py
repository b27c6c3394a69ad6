"""What the two sources of training people have in common: the form of a sample, and how heads and eyes move."""

from typing import NamedTuple

import numpy as np

from ambient_gaze.arrays import Array

SHOTS = 12  # of each person
# The columns of `Person.facts`. The closures are those of the person's right eye and then their left.
GAZE, FACING, CLOSURES = slice(0, 2), slice(2, 4), slice(4, 6)
SHUTTING_SHARE, WINKING_SHARE = 0.12, 0.15  # of all shots, and of those in which lids shut


class Person(NamedTuple):
    crops: Array  # uint8 (SHOTS, 48, 128), as `crop_eyes` gives them
    facts: Array  # float32 (SHOTS, 6): gaze angles (rad), the tracked head's facing, closures


def random_heads_and_eyes_deg(rng: np.random.Generator) -> tuple[Array, Array]:
    """Turns (SHOTS, 2), across and down: of the head away from the camera, and of the eyes in the head."""
    usual_deg = rng.normal([0, 2], [8, 9]) * (2 if rng.random() < 0.15 else 1)
    heads_deg = usual_deg + rng.normal(0, [13, 9], (SHOTS, 2)) * rng.uniform(0.1, 1.3)
    eyes_deg = rng.normal(rng.normal([0, 3], [3, 6]), [16, 12], (SHOTS, 2))
    if rng.random() < 0.6:  # they look at things near the camera, whichever way their head points
        eyes_deg += [0, 3] - heads_deg * rng.uniform(0.5, 1)
    return np.clip(heads_deg, [-60, -42], [60, 42]), np.tanh(eyes_deg / [60, 48]) * [60, 48]


def random_closures(rng: np.random.Generator) -> Array:
    """(SHOTS, 2): how much of each eye's opening its lid covers, beyond where the lid would stand for the gaze."""
    closures = np.minimum(rng.uniform(0.1, 1.3, SHOTS), 1) * (rng.random(SHOTS) < SHUTTING_SHARE)
    shares = np.ones((SHOTS, 2))
    winking = np.flatnonzero(rng.random(SHOTS) < WINKING_SHARE)
    shares[winking, rng.integers(2)] = rng.uniform(0, 0.3, len(winking))  # the open eye narrows a little too
    return closures[:, None] * shares
