"""The N-mode SVD of a tensor of faces (thesis 2.1, 2.2)."""

import numpy as np

from ambient_gaze.arrays import Array


def decompose(faces_m: Array, shape_count: int, action_count: int) -> tuple[Array, Array, Array]:
    """The core of a `FaceModel`, each person's shape parameters and each expression's action parameters.

    `faces_m` is (people, expressions, 3, points).
    """
    shapes, actions = _standard_scores(faces_m, 0, shape_count), _standard_scores(faces_m, 1, action_count)
    by_shape, by_action = (np.c_[np.ones(len(scores)), scores].T / len(scores) for scores in (shapes, actions))
    return np.einsum("sp,ae,peck->sack", by_shape, by_action, faces_m, optimize=True), shapes, actions


def _standard_scores(tensor: Array, mode: int, count: int) -> Array:
    """The leading left singular vectors of the centred unfolding, with a mean of 0 and a deviation of 1."""
    unfolded = np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)
    unfolded = unfolded - unfolded.mean(0)
    vectors = np.linalg.eigh(unfolded @ unfolded.T)[1][:, : -count - 1 : -1]
    return vectors * np.sign((vectors**3).sum(0)) * np.sqrt(len(vectors))  # a sign that repeats: the long tail is up
