"""Subspace alignment of an eye to a fraction of a pixel (Sugano 2010, section 3.4.1)."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ambient_gaze.arrays import Array

_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Subspace:
    """The looks that one eye is known to take, as raster-scanned windows that `standardised` has levelled."""

    mean: Array  # float32 (pixels,)
    basis: Array  # float32 (components, pixels), with orthonormal rows

    @classmethod
    def spanning(cls, vectors: Array, components: int) -> "Subspace":
        """The mean and at most so many principal components of a few (count, pixels) vectors."""
        mean = vectors.mean(0)
        centred = (vectors - mean).astype(float)
        scatter, mixes = np.linalg.eigh(centred @ centred.T)
        kept = np.flatnonzero(scatter > _TINY)[::-1][:components]
        basis = (mixes[:, kept] / np.sqrt(scatter[kept])).T @ centred
        return cls(mean.astype(np.float32), basis.astype(np.float32))

    def coefficients(self, vectors: Array) -> Array:
        """(3.2)"""
        return (vectors - self.mean) @ self.basis.T

    @cached_property
    def axes(self) -> Array:
        """As columns: the basis, and then the part of the mean that lies outside it."""
        return np.column_stack([self.basis.T, self.mean - self.basis @ self.mean @ self.basis])


@dataclass(frozen=True, eq=False)
class Alignment:
    vector: Array  # the aligned window, standardised
    offset_px: Array  # (2,): how far right and down of the image's middle it was found
    correlation: float  # with its reconstruction from the subspace


def standardised(windows: Array) -> Array:
    """Windows (..., rows, columns) as float32 vectors of zero mean and unit length."""
    vectors = windows.reshape(*windows.shape[:-2], -1).astype(np.float32)
    vectors -= vectors.mean(-1, keepdims=True)
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + _TINY)


def window_at(image: Array, size_px: tuple[int, int], offset_px: Array | tuple[float, float] = (0, 0)) -> Array:
    """The float32 window of (width, height) that lies so far from the middle of a grey image."""
    centre = (image.shape[1] - 1) / 2 + float(offset_px[0]), (image.shape[0] - 1) / 2 + float(offset_px[1])
    return cv2.getRectSubPix(image, size_px, centre, patchType=cv2.CV_32F)


def align(image: Array, size_px: tuple[int, int], subspace: Subspace, offset_cost: float = 0.0) -> Alignment:
    """Find the window of (width, height) in a slightly larger grey image that the subspace reconstructs best.

    `offset_cost` is the correlation given up for each px² of offset.
    """
    correlations = correlation_map(image, size_px, subspace)
    down_px, right_px = (np.arange(length) - (length - 1) / 2 for length in correlations.shape)
    peak_px, height = subpixel_peak(correlations - offset_cost * np.add.outer(down_px**2, right_px**2))
    offset_px = peak_px + np.array([right_px[0], down_px[0]])
    correlation = min(height + offset_cost * float(offset_px @ offset_px), 1.0)
    return Alignment(standardised(window_at(image, size_px, offset_px)), offset_px, correlation)


def correlation_map(image: Array, size_px: tuple[int, int], subspace: Subspace) -> Array:
    """For each place of the window, its correlation with its own reconstruction."""
    levelled = image.astype(np.float32) - np.float32(cv2.mean(image)[0])
    views = sliding_window_view(levelled, size_px[::-1])
    windows = views.reshape(-1, size_px[0] * size_px[1])
    energy = np.einsum("ij,ij->i", windows, windows) - np.einsum("ij->i", windows) ** 2 / windows.shape[1]
    # Every axis sums to zero, so the windows need no centring, and the reconstructions need never be formed.
    along = windows @ subspace.axes / np.sqrt(np.maximum(energy, _TINY))[:, None]
    inside = np.einsum("ij,ij->i", along[:, :-1], along[:, :-1])
    outside = subspace.axes[:, -1] @ subspace.axes[:, -1]
    return ((inside + along[:, -1]) / np.sqrt(inside + outside + _TINY)).reshape(views.shape[:2])


def subpixel_peak(values: Array) -> tuple[Array, float]:
    """(x, y) and height of the top of the paraboloid through the highest value and its neighbours (3.15-3.17)."""
    row, column = divmod(int(values.argmax()), values.shape[1])
    peak_px, height = np.array([column, row], float), float(values[row, column])
    if not (0 < row < values.shape[0] - 1 and 0 < column < values.shape[1] - 1):
        return peak_px, height
    above, level, below = values[row - 1 : row + 2, column - 1 : column + 2].tolist()
    cx, cy = (level[2] - level[0]) / 2, (below[1] - above[1]) / 2
    cxx, cyy = level[0] + level[2] - 2 * height, above[1] + below[1] - 2 * height
    cxy = (below[2] - below[0] - above[2] + above[0]) / 4
    determinant = cxx * cyy - cxy**2
    if determinant <= 0:  # a ridge or a saddle has no top
        return peak_px, height
    dx, dy = (min(max(step / determinant, -1.0), 1.0) for step in (cy * cxy - cx * cyy, cx * cxy - cy * cxx))
    return peak_px + np.array([dx, dy]), height + (cx * dx + cy * dy) / 2
