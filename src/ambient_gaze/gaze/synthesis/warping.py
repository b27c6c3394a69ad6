"""Flows for unseen head poses, and the training images that they give (sections 2.1 and 2.3)."""

from itertools import combinations

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.synthesis.flow import displaced

_INVERSION_STEPS = 5
_LEAST_SINE = 0.3  # two references that are more nearly in line than this span no usable parallelogram


def reference_shares(moves: Array, reference_moves: Array) -> Array:
    """λ (n, references) of (1) for camera moves (n, 2): each uses the two references on either side of it.

    Where those are missing it extrapolates from another pair, or else follows the one line that it has.
    """
    shares, least_cost = moves @ np.linalg.pinv(reference_moves, _LEAST_SINE), np.full(len(moves), np.inf)
    for pair in map(list, combinations(range(len(reference_moves)), 2)):
        sides = reference_moves[pair]
        if abs(np.linalg.det(sides)) < _LEAST_SINE * np.linalg.norm(sides, axis=1).prod():
            continue
        paired = np.zeros_like(shares)
        paired[:, pair] = moves @ np.linalg.inv(sides)
        cost = np.abs(paired).sum(1) - 1000 * np.minimum(paired, 0).sum(1)
        shares[cost < least_cost] = paired[cost < least_cost]
        least_cost = np.minimum(cost, least_cost)
    return shares


def synthesise(images: Array, field_px: Array) -> Array:
    """(6): move the pixels of float32 images (n, rows, columns) from x to x + field(x)."""
    field_px = field_px.astype(np.float32)
    back_px = -field_px
    for _ in range(_INVERSION_STEPS):  # halved steps settle even where the flow stretches the image
        back_px = (back_px - displaced(field_px, back_px)) / 2
    moved = displaced(np.dstack(list(images)), back_px)
    return np.moveaxis(np.atleast_3d(moved), 2, 0)
