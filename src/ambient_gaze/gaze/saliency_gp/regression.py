"""Gaussian process regression on labels that are probability maps (thesis 4.2.3).

Gaze is in map cells from the map's middle, since the process has a mean of zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from ambient_gaze.arrays import Array

AMPLITUDE, KERNEL_FALL = 50.0, 0.15  # α and β of (4.11)
KERNEL = ConstantKernel(AMPLITUDE) * RBF((2 * KERNEL_FALL) ** -0.5)
DRAWS = 50  # n_g
KEPT_SHARE = 0.2  # of each map's cells: sets the τ_s of sampling
_FEEDBACK_CELLS = 3.0  # how far a label may stand from a sure prediction
_CELL_VARIANCE = 1 / 12


@dataclass(frozen=True, eq=False)
class Process:
    """One process for x and one for y."""

    points: Array  # (count, dimensions)
    precisions: Array  # (2, count, count): the inverse of K + S
    weights: Array  # (2, count): those times the labels

    @classmethod
    def fit(cls, points: Array, labels: Array, noise: Array) -> "Process":
        """`labels` and their variances `noise` are (count, 2)."""
        fits = [
            GaussianProcessRegressor(KERNEL, alpha=noise[:, axis], optimizer=None).fit(points, labels[:, axis])
            for axis in (0, 1)
        ]
        precisions = [cho_solve((fit.L_, True), np.eye(len(points))) for fit in fits]
        return cls(points, np.array(precisions), np.array([fit.alpha_ for fit in fits]))

    def predict(self, points: Array) -> tuple[Array, Array]:
        """Means (4.12) and variances (4.13), each (count, 2)."""
        alike = KERNEL(points, self.points)  # the regressors' own `predict` is several times slower for one frame
        return alike @ self.weights.T, np.maximum(AMPLITUDE - (alike @ self.precisions * alike).sum(2).T, 0)

    def held_out(self, labels: Array, noise: Array) -> tuple[Array, Array]:
        """What `predict` would give at each training point without its own label (Rasmussen and Williams, 5.12)."""
        variances = 1 / self.precisions.diagonal(axis1=1, axis2=2).T
        return labels - self.weights.T * variances, np.maximum(variances - noise, 0)


def fit_to_maps(points: Array, maps: Array, passes: int) -> tuple[Process, Array]:
    """The process, and the variance (2,) of a true gaze about it. With no passes this is the thesis's (4.14).

    The mean of a map with several peaks lies between them. So each pass weights every map by what the other maps
    predict for its eyes, and draws again.
    """
    rows, columns = maps.shape[1:]
    cells = np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5 - np.array([columns, rows]) / 2
    flat = maps.reshape(len(maps), -1).astype(float)
    peaks = np.maximum(flat - np.quantile(flat, 1 - KEPT_SHARE, axis=1, keepdims=True), 0) + 1e-12
    generator = np.random.default_rng(0)
    labels, noise = draw_labels(peaks, cells, generator)
    process, scatter = Process.fit(points, labels, noise), noise.mean(0)
    for _ in range(passes):
        means, variances = process.held_out(labels, noise)
        misses = ((cells - means[:, None]) ** 2 / (variances[:, None] + _FEEDBACK_CELLS**2)).sum(2)
        labels, noise = draw_labels(peaks * (np.exp(-misses / 2) + 1e-4), cells, generator)
        process = Process.fit(points, labels, noise)
    return process, scatter


def draw_labels(maps: Array, cells: Array, generator: np.random.Generator) -> tuple[Array, Array]:
    """The mean and variance of n_g draws from each map (4.7). (4.14) is linear, so one solve on the mean serves."""
    shares = generator.multinomial(DRAWS, maps / maps.sum(1, keepdims=True)) / DRAWS
    means = shares @ cells
    return means, shares @ cells**2 - means**2 + _CELL_VARIANCE
