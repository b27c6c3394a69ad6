"""Boolean map saliency (Zhang and Sclaroff 2013): a region that a colour threshold encloses is seen as an object."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.saliency.gbvs import shrink, unit_range

PICTURE_SIDE_PX = 128
_THRESHOLDS = np.arange(16, 256, 32)
_BLUR_PX = 0.02 * PICTURE_SIDE_PX
_NOISE_VARIANCE = 50.0  # in squared Lab levels: keeps the whitening from blowing up a grey picture's noise
_LEAST_RANGE = 1.0  # in whitened units; a colour axis with less holds only noise


def enclosure_map(picture: Array) -> Array:
    """A map in [0, 1] of a BGR picture."""
    width_px, height_px = np.ceil(np.array(picture.shape[1::-1]) * PICTURE_SIDE_PX / max(picture.shape)).astype(int)
    lab = cv2.cvtColor(shrink(picture, width_px, height_px), cv2.COLOR_BGR2Lab).astype(np.float32)
    variances, axes = np.linalg.eigh(np.cov(lab[::2, ::2].reshape(-1, 3).T) + _NOISE_VARIANCE * np.eye(3))
    total = np.zeros((height_px, width_px), np.float32)
    for channel in cv2.split(cv2.transform(lab, axes / np.sqrt(variances) @ axes.T)):
        if np.ptp(channel) < _LEAST_RANGE:
            continue
        levels = cv2.medianBlur((255 * unit_range(channel)).astype(np.uint8), 3)
        for threshold in _THRESHOLDS:
            for region in (levels > threshold, levels <= threshold):
                enclosed = _enclosed(region.view(np.uint8))
                if area := cv2.countNonZero(enclosed):
                    cv2.add(total, area**-0.5, total, enclosed)  # a unit norm each, so that small objects count
    return unit_range(cv2.GaussianBlur(total, (0, 0), _BLUR_PX))


def _enclosed(region: Array) -> Array:
    """The parts of a mask that do not reach its edge, grown by a pixel."""
    framed = cv2.copyMakeBorder(region, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(1,))
    cv2.floodFill(framed, None, (0, 0), (0,))
    return cv2.dilate(framed[1:-1, 1:-1], np.ones((3, 3), np.uint8))
