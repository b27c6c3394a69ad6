"""The crops as features, for what the network misses in one person's eyes: their shading and their edges."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, GREY_DEVIATION

VIEWS = ("shading", "edges")
# Chosen on the real recordings. Finer detail is mostly noise, and brows and cheeks say less than the eye's opening.
SHADING_BLUR_PX, EDGE_BLUR_PX, CONTRAST_BLUR_PX = 2.0, 2.5, 8.0
WINDOW_PX = (22.0, 11.0)
FAINT_EDGE = 16.0  # in Sobel's units: an edge of one grey level for each pixel of the crops
_SHADING_GRID, _EDGE_GRID = np.s_[4:-3:3, 1::3], np.s_[3:-2:2, 1::2]  # the edges are found at half the size

_DOWN_PX, _COLUMN = np.indices((EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX), np.float32)
_ACROSS_PX, _BELOW_PX = _COLUMN % EYE_WIDTH_PX - (EYE_WIDTH_PX - 1) / 2, _DOWN_PX - (EYE_HEIGHT_PX - 1) / 2
_WINDOW = np.exp(-((_ACROSS_PX / WINDOW_PX[0]) ** 2 + (_BELOW_PX / WINDOW_PX[1]) ** 2) / 2)
_EYE = (_COLUMN >= EYE_WIDTH_PX).astype(int)
_EYE_OF = {"shading": _EYE[_SHADING_GRID].ravel(), "edges": np.repeat(_EYE[::2, ::2][_EDGE_GRID].ravel(), 4)}
_SHADING_WEIGHTS = _WINDOW[_SHADING_GRID].ravel() / np.linalg.norm(_WINDOW[_SHADING_GRID])
_EDGE_WEIGHTS = (_WINDOW[::2, ::2][_EDGE_GRID] / np.linalg.norm(_WINDOW[::2, ::2][_EDGE_GRID]))[..., None]


def appearance(image: Array) -> dict[str, Array]:
    """Each view is a vector of about unit length."""
    grey = image.astype(np.float32)
    shading = _blurred(grey, SHADING_BLUR_PX)[_SHADING_GRID].ravel()
    shading -= shading @ _SHADING_WEIGHTS / _SHADING_WEIGHTS.sum()
    return {"shading": shading * _SHADING_WEIGHTS / GREY_DEVIATION, "edges": _edges(grey)}


class Centring:
    """Takes a view about its mean among the samples, and leaves out what says nothing of the gaze."""

    def __init__(self, samples: dict[str, Array]) -> None:
        is_read, self._means = samples["is_read"].astype(np.float32), {}
        for view in VIEWS:
            counts = is_read[:, _EYE_OF[view]] + np.float32(1e-3)
            self._means[view] = (counts * samples[view]).sum(0) / counts.sum(0)
        self._slides = _slides(samples["image"].mean(0, dtype=np.float32))

    def centred(self, described: dict[str, Array], view: str) -> Array:
        """An eye that was not read does not count, and the other then counts double, as the two move together."""
        centred, is_read = described[view] - self._means[view], described["is_read"]
        if not is_read.all():
            counts = np.float32(2) * is_read / np.maximum(is_read.sum(-1, keepdims=True, dtype=np.float32), 1)
            centred *= counts[..., _EYE_OF[view]]
        return centred - centred @ self._slides[view].T @ self._slides[view]


def _edges(grey: Array) -> Array:
    """How strongly the grey rises in each of four directions, for the contrast nearby: this outlasts glare."""
    half = cv2.pyrDown(grey)
    across, down = cv2.Sobel(half, -1, 1, 0), cv2.Sobel(half, -1, 0, 1)
    rises = np.maximum(cv2.merge([across, -across, down, -down]), 0)
    contrast = _blurred(cv2.magnitude(across, down), CONTRAST_BLUR_PX / 2)[_EDGE_GRID] + FAINT_EDGE
    return (np.sqrt(_blurred(rises, EDGE_BLUR_PX / 2)[_EDGE_GRID] / contrast[..., None]) * _EDGE_WEIGHTS).ravel()


def _blurred(image: Array, deviation_px: float) -> Array:
    side_px = 2 * round(2 * deviation_px) + 1
    return cv2.GaussianBlur(image, (side_px, side_px), deviation_px)


def _slides(image: Array) -> dict[str, Array]:
    """Orthonormal rows for each view: how it changes as either crop slides sideways, or both slide down or grow.

    The crops slide by a millimetre or so while a face's shape is learned, and between runs.
    """

    def slid(across_px: Array, down_px: Array) -> dict[str, Array]:
        places_px = (_COLUMN + across_px).astype(np.float32), (_DOWN_PX + down_px).astype(np.float32)
        return appearance(cv2.remap(image, *places_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))

    still = np.zeros_like(_COLUMN)
    slides_px = [(_EYE / 2, still), ((1 - _EYE) / 2, still), (still, still + 0.5), (_ACROSS_PX / 40, _BELOW_PX / 40)]
    pairs = [(slid(across_px, down_px), slid(-across_px, -down_px)) for across_px, down_px in slides_px]
    return {view: np.linalg.qr(np.transpose([one[view] - other[view] for one, other in pairs]))[0].T for view in VIEWS}
