"""How alike the network's misses are in two frames: a sum of parts, each with an amplitude for each axis."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.appearance import VIEWS, Centring, appearance
from ambient_gaze.gaze.fused.features import GROUPS
from ambient_gaze.gaze.fused.table import Row, Table

# Each amplitude's usual variance, and the deviation of its logarithm between people. Chosen on the real recordings.
AMPLITUDES = {
    "offset": (2.0, 1.0),
    "gain": (3.0, 1.2),
    "bend": (0.5, 1.2),
    "pose": (1.0, 1.2),
    "one_eye": (1.0, 0.5),
    "basis": (0.5, 1.2),
    "shading": (0.04, 1.3),
    "edges": (0.1, 1.3),
    "drift": (1.0, 2.0),
    "noise": (0.12, 1.0),  # as a share of the network's own variance
}
USUAL_VARIANCES, LOG_DEVIATIONS = np.transpose(list(AMPLITUDES.values()))
# A saliency map fits many wrong models too, so what rests on watching is held closer to the network, by these factors.
CAUTION = {"offset": 0.5, "gain": 0.15, "bend": 0.2, "shading": 0.3, "edges": 0.1}
USUAL_NOISE_RAD2 = np.radians(2.0) ** 2
GROUP_OF_TERM = np.concatenate([np.full(part.stop - part.start, index) for index, part in enumerate(GROUPS.values())])
SLOPES_CHANGE = 0.4  # a move is mostly an offset; the gain and the pose's terms change less, for their size
_OF_VIEWS, _DRIFT, NOISE = slice(len(GROUPS), len(GROUPS) + len(VIEWS)), -2, -1


class Kernel:
    """Of one set of samples. `variances` are (2, amplitudes) throughout, and arrays over the samples (2, n)."""

    def __init__(self, samples: Table) -> None:
        self._terms = samples["terms"].transpose(1, 0, 2)
        self._centring = Centring(samples)
        self._views = [self._centring.centred(samples, view) for view in VIEWS]
        self._grams = [(view @ view.T).astype(float) for view in self._views]
        self.noise_rad2 = samples["noise_rad2"].T
        caution = np.array([CAUTION.get(name, 1.0) for name in AMPLITUDES])
        self.usual_variances = np.tile(USUAL_VARIANCES * caution ** samples["watched"].mean(), (2, 1))
        # The less the network sees of a face, the more the crops have to add.
        self.usual_variances[:, _OF_VIEWS] *= np.median(self.noise_rad2, axis=1, keepdims=True) / USUAL_NOISE_RAD2
        # The present is the reference: what has changed since is an error that all earlier samples share.
        slopes = SLOPES_CHANGE * self._terms[..., GROUPS["gain"].start : GROUPS["pose"].stop] / self._terms[..., :1]
        self._changing = 1 + slopes @ slopes.transpose(0, 2, 1)
        self._drift = np.minimum.outer(samples["since_rad2"], samples["since_rad2"]) * self._changing
        self.moves = np.flatnonzero(samples["has_moved"])  # the first sample after each

    def among_samples(self, variances: Array, move_rad2: Array) -> Array:
        """(2, n, n), without the noise."""
        kernel = (self._terms * variances[:, None, GROUP_OF_TERM]) @ self._terms.transpose(0, 2, 1)
        for first in self.moves:
            kernel[:, :first, :first] += move_rad2[first] * self._changing[:, :first, :first]
        for axis in range(2):
            kernel[axis] += variances[axis, _DRIFT] * self._drift[axis]
            for variance, gram in zip(variances[axis, _OF_VIEWS], self._grams, strict=True):
                kernel[axis] += variance * gram
        return kernel

    def features(self, row: Row) -> Array:
        """A frame's views, centred and end to end."""
        row = row | appearance(row["image"])
        return np.concatenate([self._centring.centred(row, view) for view in VIEWS])

    def with_frame(self, terms: Array, features: Array, variances: Array) -> tuple[Array, Array]:
        """A frame's likeness (2, n) to each sample, and (2,) to itself, without the noise."""
        weighted = terms * variances[:, GROUP_OF_TERM]
        likeness, own = (self._terms @ weighted[..., None])[..., 0], (weighted * terms).sum(1)
        views = np.split(features, np.cumsum([view.shape[1] for view in self._views[:-1]]))
        for of_frame, of_samples, variance in zip(views, self._views, variances[:, _OF_VIEWS].T, strict=True):
            likeness += variance[:, None] * (of_samples @ of_frame)
            own += variance * (of_frame @ of_frame)
        return likeness, own

    def weights_of_features(self, weights: Array, variances: Array) -> tuple[Array, Array]:
        """Weights (2, n) on the likeness to the samples, as weights on a frame's terms and on its `features`."""
        of_terms = variances[:, GROUP_OF_TERM] * (weights[:, None] @ self._terms)[:, 0]
        scaled = (variances[:, _OF_VIEWS].T[..., None] * weights).astype(np.float32)
        return of_terms, np.hstack([each @ view for each, view in zip(scaled, self._views, strict=True)])

    def traces(self, matrices: Array) -> Array:
        """(2, amplitudes): the trace of each part at unit variance, times symmetric `matrices` (2, n, n)."""
        per_term = ((matrices @ self._terms) * self._terms).sum(1)
        traces = [per_term[:, part].sum(1) for part in GROUPS.values()]
        traces += [matrices.reshape(2, -1) @ gram.ravel() for gram in self._grams]
        traces += [np.einsum("amn,amn->a", matrices, self._drift), np.einsum("ann,an->a", matrices, self.noise_rad2)]
        return np.transpose(traces)

    def traces_of_moves(self, matrices: Array) -> Array:
        """(moves,): as `traces`, with both axes together."""
        blocks = [np.s_[:, :first, :first] for first in self.moves]
        return np.array([np.einsum("amn,amn", matrices[block], self._changing[block]) for block in blocks])
