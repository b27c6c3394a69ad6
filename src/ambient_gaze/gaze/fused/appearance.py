"""The crops as features, for what the network misses in one person's eyes: their shading and their edges."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, GREY_DEVIATION
from ambient_gaze.gaze.fused.table import Table

# Chosen on the real recordings. Finer detail is mostly noise, and brows and cheeks say less than the eye's opening.
SHADING_BLUR_PX, EDGE_BLUR_PX, CONTRAST_BLUR_PX = 2.0, 2.5, 8.0
WINDOW_PX = (22.0, 11.0)
FAINT_EDGE = 16.0  # in Sobel's units: an edge of one grey level for each pixel of the crops
_SHADING_GRID, _EDGE_GRID = np.s_[:, 4:-3:3, 3:-2:3], np.s_[:, 3:-2:2, 2:-1:2]  # the edges are found at half the size

_ROW, _COLUMN = np.indices((EYE_HEIGHT_PX, 2 * EYE_WIDTH_PX), np.float32)
_ACROSS_PX, _DOWN_PX = _COLUMN % EYE_WIDTH_PX - (EYE_WIDTH_PX - 1) / 2, _ROW - (EYE_HEIGHT_PX - 1) / 2
_WINDOW = np.exp(-((_ACROSS_PX / WINDOW_PX[0]) ** 2 + (_DOWN_PX / WINDOW_PX[1]) ** 2) / 2)[None, :, :EYE_WIDTH_PX]
_SHADING_WEIGHTS = (_WINDOW[_SHADING_GRID] / np.linalg.norm(_WINDOW[_SHADING_GRID])).ravel()
_EDGE_WEIGHTS = (_WINDOW[:, ::2, ::2][_EDGE_GRID] / np.linalg.norm(_WINDOW[:, ::2, ::2][_EDGE_GRID]))[..., None]
VIEWS = {"shading": slice(0, _SHADING_WEIGHTS.size), "edges": slice(_SHADING_WEIGHTS.size, None)}
# With the left eye mirrored, a look across changes the two eyes in opposite ways, and a look down changes them alike.
_FOLD = np.array([[0.5, -0.5], [0.5, 0.5]], np.float32)


def appearance(image: Array) -> Array:
    """(2, n): the views of the right eye and of the mirrored left one, each of about unit length."""
    stacked = cv2.vconcat([image[:, :EYE_WIDTH_PX], cv2.flip(image[:, EYE_WIDTH_PX:], 1)]).astype(np.float32)
    return np.hstack([_shading(stacked), _edges(stacked)])


class Folding:
    """Turns the two eyes' appearance into features for the two axes, about their mean among the samples."""

    def __init__(self, samples: Table) -> None:
        counts = samples["is_read"][..., None] + np.float32(1e-3)
        self._mean = (counts * samples["appearance"]).sum(0) / counts.sum(0)
        self._slides = _slides(samples["image"].mean(0, dtype=np.float32))

    def features(self, appearances: Array, is_read: Array) -> Array:
        """(2, k, n) from k appearances. If one eye was not read, the other stands for both."""
        centred = appearances - self._mean
        if not is_read.all():
            centred *= (2 * is_read / np.maximum(is_read.sum(1, keepdims=True), 1))[..., None]
        folded = (_FOLD @ centred).transpose(1, 0, 2)
        return folded - folded @ self._slides @ self._slides.T


def _shading(stacked: Array) -> Array:
    shading = _of_each_eye(_blurred(stacked, SHADING_BLUR_PX))[_SHADING_GRID].reshape(2, -1)
    level = shading @ _SHADING_WEIGHTS / _SHADING_WEIGHTS.sum()
    return (shading - level[:, None]) * (_SHADING_WEIGHTS / GREY_DEVIATION)


def _edges(stacked: Array) -> Array:
    """How strongly the grey rises in each of four directions, for the contrast nearby: this outlasts glare."""
    half = cv2.pyrDown(stacked)
    across, down = cv2.Sobel(half, -1, 1, 0), cv2.Sobel(half, -1, 0, 1)
    rises = _blurred(np.maximum(cv2.merge([across, -across, down, -down]), 0), EDGE_BLUR_PX / 2)
    steepness = np.sqrt(across * across + down * down)  # OpenCV's rounds differently at different addresses
    contrast = _blurred(steepness, CONTRAST_BLUR_PX / 2)
    shares = _of_each_eye(rises)[_EDGE_GRID] / (_of_each_eye(contrast)[_EDGE_GRID][..., None] + FAINT_EDGE)
    return (np.sqrt(shares) * _EDGE_WEIGHTS).reshape(2, -1)


def _of_each_eye(stacked: Array) -> Array:
    return stacked.reshape(2, -1, *stacked.shape[1:])


def _blurred(image: Array, deviation_px: float) -> Array:
    side_px = 2 * round(2 * deviation_px) + 1
    return cv2.GaussianBlur(image, (side_px, side_px), deviation_px)


def _slides(image: Array) -> Array:
    """(n, 8): orthonormal columns, along which each view changes as a crop slides, grows or turns.

    The crops slide by a millimetre or so while a face's shape is learned, and between runs. That is no gaze.
    """

    def slid(across_px: Array, down_px: Array) -> Array:
        places_px = _COLUMN + across_px, _ROW + down_px
        return appearance(cv2.remap(image, *places_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))

    still, side = np.zeros_like(_COLUMN), np.where(_COLUMN < EYE_WIDTH_PX, np.float32(1), np.float32(-1))
    slides_px = [  # each is mirrored for the left eye, so that it changes the two eyes' appearance alike
        (side / 2, still),
        (still, still + 0.5),
        (_ACROSS_PX / 40, _DOWN_PX / 40),
        (-side * _DOWN_PX / 40, side * _ACROSS_PX / 40),
    ]
    changes = np.transpose([(slid(across, down) - slid(-across, -down)).mean(0) for across, down in slides_px])
    columns = np.zeros((len(changes), len(VIEWS), len(slides_px)), np.float32)
    for index, view in enumerate(VIEWS.values()):
        columns[view, index] = np.linalg.qr(changes[view])[0]
    return columns.reshape(len(changes), -1)
