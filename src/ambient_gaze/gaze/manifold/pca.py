"""Incremental PCA that keeps stored coefficients current (Skočaj and Leonardis 2003; thesis section 3.3.2)."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.alignment import Subspace

MEMORY = 1000  # past so many images the older ones fade, so that the subspace can still follow a change
_TINY = 1e-5


@dataclass(frozen=True, eq=False)
class IncrementalPca:
    """Always has the same number of components: those that no image has called for yet are zero."""

    subspace: Subspace
    variances: Array  # (components,), falling
    count: int

    @classmethod
    def empty(cls, pixels: int, components: int) -> "IncrementalPca":
        subspace = Subspace(np.zeros(pixels, np.float32), np.zeros((components, pixels), np.float32))
        return cls(subspace, np.zeros(components), 0)

    def including(self, vector: Array) -> tuple["IncrementalPca", Array, Array]:
        """The PCA with one more image, and the matrix and offset that take old coefficients `a` to `a @ M + b`."""
        basis, components = self.subspace.basis.astype(float), len(self.variances)
        share = 1 / min(self.count + 1, MEMORY)
        deviation = vector.astype(float) - self.subspace.mean
        inside = basis @ deviation
        residual = deviation - inside @ basis
        residual -= basis @ residual @ basis  # a second pass stops rounding errors from building up
        length = float(np.linalg.norm(residual))
        widened = np.vstack([basis, residual / length if length > _TINY else 0 * residual])
        newcomer = np.append(inside, length)

        covariance = (1 - share) * (np.diag(np.append(self.variances, 0.0)) + share * np.outer(newcomer, newcomer))
        variances, turn = np.linalg.eigh(covariance)
        variances, turn = variances[::-1][:components], turn[:, ::-1][:, :components]
        used = variances > _TINY**2
        variances, turn = variances * used, turn * used

        mean = self.subspace.mean + share * deviation
        subspace = Subspace(mean.astype(np.float32), (turn.T @ widened).astype(np.float32))
        return IncrementalPca(subspace, variances, self.count + 1), turn[:-1], -share * newcomer @ turn
