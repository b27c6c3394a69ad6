"""Adaptive linear regression (Lu, Sugano, Okabe and Sato 2011), which the 2012 paper uses as its last step."""

import cv2
import numpy as np
from scipy.optimize import nnls

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.alignment import standardised

CELL_PX = 2
_HEAVY = 30.0  # the weight that makes a row of a least-squares problem a constraint
_MOST_STEPS, _CLOSE_ENOUGH = 6, 1.02


def grid_features(windows: Array) -> Array:
    """Grey levels of (..., rows, columns) summed over a coarse grid, and levelled."""
    *leading, rows, columns = windows.shape
    cells = cv2.resize(windows.reshape(-1, columns), None, fx=1 / CELL_PX, fy=1 / CELL_PX, interpolation=cv2.INTER_AREA)
    return standardised(cells.reshape(*leading, rows // CELL_PX, columns // CELL_PX))


def sparsest_weights(samples: Array, feature: Array, tolerance: float) -> tuple[Array, float]:
    """The weights of least l1 norm, summing to 1, with which samples (n, d) reconstruct a feature; and the error left.

    The tolerance is added in quadrature to the least error that any weights leave, so there is always an answer. All
    weights without a negative one have the same norm; of those, the best reconstruction is taken.
    """
    count, differences = len(samples), (samples - feature).astype(float)
    gram = differences @ differences.T + 1e-9 * np.eye(count)
    root = np.linalg.cholesky(gram).T
    allowed = np.sqrt(1 / np.linalg.solve(gram, np.ones(count)).sum() + tolerance**2)

    # The weights are p - n with p, n >= 0, Σp = 1 + t and Σn = t, so that their norm is 1 + 2t. The least error is a
    # convex, falling function of t, and Newton's method from t = 0 never passes the t at which it is allowed.
    system = np.vstack([np.hstack([root, -root]), _HEAVY * np.repeat(np.eye(2), count, axis=1)])
    wanted, negative = np.zeros(count + 2), 0.0
    for _ in range(_MOST_STEPS):
        wanted[-2:] = _HEAVY * (1 + negative), _HEAVY * negative
        parts = nnls(system, wanted, maxiter=100 * count)[0]
        weights = parts[:count] - parts[count:]
        pulls = gram @ weights
        error = float(np.sqrt(weights @ pulls))
        if error <= _CLOSE_ENOUGH * allowed:
            break
        negative += (error - allowed) * error / np.ptp(pulls)
    return weights / weights.sum(), error
