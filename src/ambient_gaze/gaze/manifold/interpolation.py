"""Local linear interpolation on a Delaunay manifold (thesis section 3.3.1)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay, QhullError

from ambient_gaze.arrays import Array

NEAREST, NEAREST_STEP = 30, 10  # N_s and n_s
TRIANGLES = 6  # in the set of neighbouring triangles
RELIABILITY_VARIANCE = 0.02  # ς_r², for two windows of unit length
RIDGE = 0.003  # of the neighbours' mean squared distance: (3.4) has no single answer when neighbours look alike


@dataclass(frozen=True, eq=False)
class Mesh:
    """The Delaunay triangulation of a cluster's gaze labels."""

    triangles: Array  # (t, 3) sample numbers
    joined: Array  # (n, n) bool: whether two samples are one, or share an edge

    @classmethod
    def of(cls, labels: Array) -> "Mesh":
        try:
            triangles = Delaunay(labels).simplices
        except QhullError:  # fewer than three labels, or all on a line
            triangles = np.zeros((0, 3), int)
        joined = np.eye(len(labels), dtype=bool)
        joined[triangles[:, :, None], triangles[:, None, :]] = True
        return cls(triangles, joined)

    def neighbours(self, distances: Array) -> Array:
        """The corners of the triangles that look most alike and the samples joined to them, given each's distance."""
        order = distances.argsort()
        if not len(self.triangles):
            return order[:3]
        needed = order.argsort()[self.triangles].max(1) + 1  # how many nearest samples it takes to hold each triangle
        searched = NEAREST + NEAREST_STEP * max(0, -((NEAREST - int(needed.min())) // NEAREST_STEP))
        candidates = self.triangles[needed <= searched]
        best = candidates[distances[candidates].sum(1).argsort()[:TRIANGLES]]
        return np.flatnonzero(self.joined[best.ravel()].any(0))


def interpolation_weights(gram: Array) -> tuple[Array, Array]:
    """The weights that sum to one and reconstruct a look best (3.4, 3.5), and the squared error that they leave.

    `gram` (..., k, k) holds the dot products of the neighbours' differences from that look.
    """
    count = gram.shape[-1]
    ridge = RIDGE * np.einsum("...ii", gram)[..., None, None] / count + 1e-12
    weights = np.linalg.solve(gram + ridge * np.eye(count), np.ones((*gram.shape[:-1], 1)))[..., 0]
    weights /= weights.sum(-1, keepdims=True)
    return weights, np.einsum("...i,...ij,...j", weights, gram, weights)


def log_reliability(squared_error: Array) -> Array:
    """The logarithm of (3.7)."""
    return -squared_error / (2 * RELIABILITY_VARIANCE)


def interpolate(look: Array, looks: Array, labels: Array, mesh: Mesh) -> tuple[Array, float]:
    """One cluster's estimate (3.6) and the logarithm of its reliability."""
    differences = looks - look
    chosen = mesh.neighbours(np.sqrt(np.einsum("ij,ij->i", differences, differences)))
    near = differences[chosen]
    weights, squared_error = interpolation_weights(near @ near.T)
    return weights @ labels[chosen], float(log_reliability(squared_error))
