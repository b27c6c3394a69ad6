"""The feature-point finding step (thesis 2.4.2)."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.particle.patches import Windows

RHO = 4.0  # the weight of the previous frame against the first
# The thesis's 4000 is for grey levels, of which a patch has a deviation of about 25; ours have a deviation of 1.
EPSILON = 4000 / 25**2
_MOST_STEPS, _CONVERGED_CELLS = 6, 0.03


def find_features(windows: Windows, first: Array, previous: Array, predicted: Array) -> Array:
    """The offsets (features, 2) that minimise (2.13), by the steps of (2.18).

    `first` and `previous` are the patches at registration and in the last frame; `predicted` is where the particle
    filter puts the points. (2.19) and (2.20) are used with the factor of 2 that their ε terms lack in print.
    """
    target = (RHO * previous + first) / (RHO + 1)
    offsets = predicted
    for _ in range(_MOST_STEPS):
        patches = windows.patches_at(offsets)
        slopes = np.stack(np.gradient(patches, axis=(2, 1)), 1).reshape(len(patches), 2, -1)
        curvature = (RHO + 1) * slopes @ slopes.swapaxes(-1, -2) + EPSILON * np.eye(2)
        pull = (RHO + 1) * slopes @ (patches - target).reshape(len(patches), -1, 1)
        step = -np.linalg.solve(curvature, pull + EPSILON * (offsets - predicted)[..., None])[..., 0]
        offsets = offsets + step
        if np.abs(step).max() < _CONVERGED_CELLS:
            break
    return offsets
