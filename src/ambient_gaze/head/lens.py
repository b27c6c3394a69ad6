"""The doubt that an unknown lens adds to a pose. The landmarks show too little perspective to measure the lens by."""

import numpy as np

from ambient_gaze.arrays import Array

_FOCAL_DEVIATION = 0.25  # of the logarithm of an unknown focal length: diagonal views of 55° to 82°


def unknown_lens_covariance(position_m: Array) -> Array:
    """Behind a longer lens than the one assumed, the face is further away and is seen from nearer the axis."""
    x, y, z = position_m
    by_focal = _FOCAL_DEVIATION * np.array([0, 0, z, y / z, -x / z, 0])
    return np.outer(by_focal, by_focal)
