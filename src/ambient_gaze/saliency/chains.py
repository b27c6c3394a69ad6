"""The two Markov chains of graph-based visual saliency (Harel et al. 2006; thesis 4.2.1), in closed form.

Both are reversible, so their equilibria need no iteration. Maps are stacked as (count, rows, columns).
"""

from functools import lru_cache

import numpy as np

from ambient_gaze.arrays import Array

# Gaussian widths, as shares of a map's mean side.
ACTIVATION_WIDTH, NORMALISATION_WIDTH = 0.15, 0.06
_BLOCK = 8  # nodes handled at once, so that the work stays in the processor's cache
_FLAT = 1e-4  # a feature map with less range than this holds only rounding


def activate(features: Array) -> Array:
    """The equilibrium of (4.1), which is each node's summed edge weight. A flat map gives zeros."""
    count, rows, columns = features.shape
    flat = features.reshape(count, -1)
    low, span = flat.min(1, keepdims=True), np.ptp(flat, axis=1, keepdims=True)
    flat = ((flat - low) * (span > _FLAT) / np.maximum(span, _FLAT)).astype(np.float32)
    weights = _edge_weights(rows, columns)
    # |a - b| = 2 max(a, b) - a - b, and only the first term needs every pair of nodes.
    larger = np.empty((rows * columns, count, 1), np.float32)
    for start in range(0, rows * columns, _BLOCK):
        block = slice(start, start + _BLOCK)
        np.matmul(np.maximum(flat.T[block, :, None], flat), weights[block, :, None], out=larger[block])
    maps = flat.reshape(features.shape)
    own = maps * _gaussian_sum(np.ones((rows, columns), np.float32), ACTIVATION_WIDTH)
    summed = 2 * larger.T.reshape(features.shape) - own - _gaussian_sum(maps, ACTIVATION_WIDTH)
    return _distribution(np.maximum(summed, 0))


def normalise(activations: Array) -> Array:
    """The equilibrium of (4.2), which is each node's activation times the weighted sum of those around it."""
    return _distribution(activations * _gaussian_sum(activations, NORMALISATION_WIDTH))


def _distribution(maps: Array) -> Array:
    return maps / np.maximum(maps.sum((1, 2), keepdims=True), np.finfo(np.float32).tiny)


def _gaussian_sum(maps: Array, width: float) -> Array:
    down, across = _axis_weights(*maps.shape[-2:], width)
    return down @ maps @ across


@lru_cache(8)
def _axis_weights(rows: int, columns: int, width: float) -> tuple[Array, Array]:
    steps = np.arange(max(rows, columns)) / (width * (rows + columns) / 2)
    # Weights below e^-25 are raised to it, since subnormal products are slow.
    weights = np.exp(-np.minimum(0.5 * (steps[:, None] - steps) ** 2, 25)).astype(np.float32)
    return weights[:rows, :rows].copy(), weights[:columns, :columns].copy()


@lru_cache(3)
def _edge_weights(rows: int, columns: int) -> Array:
    return np.kron(*_axis_weights(rows, columns, ACTIVATION_WIDTH))
