"""How alike the network's misses are in two frames: a sum of parts, each with an amplitude for each axis."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.appearance import VIEWS, Folding, appearance
from ambient_gaze.gaze.fused.features import GROUPS
from ambient_gaze.gaze.fused.table import Row, Table

# Each amplitude's usual variance, and the deviation of its logarithm between people. Chosen on the real recordings.
AMPLITUDES = {
    "offset": (2.0, 1.0),
    "gain": (4.0, 1.2),
    "bend": (1.0, 1.2),
    "pose": (1.0, 1.2),
    "one_eye": (1.0, 0.5),
    "basis": (1.0, 1.2),
    "shading": (0.008, 1.3),
    "edges": (0.03, 1.3),
    "trends": (0.03, 1.3),
    "asymmetry": (0.01, 1.3),
    "drift": (1.0, 2.0),
    "noise": (0.18, 1.0),  # as a share of the network's own variance
}
USUAL_VARIANCES, LOG_DEVIATIONS = np.transpose(list(AMPLITUDES.values()))
# A saliency map fits many wrong models too, so what rests on watching is held closer to the network, by these factors.
CAUTION = {
    "offset": 0.5,
    "gain": 0.12,
    "bend": 0.1,
    "basis": 0.5,
    "edges": 0.3,
    "trends": 0.2,
    "asymmetry": 0.1,
}
USUAL_NOISE_RAD2 = np.radians(2.0) ** 2
GROUP_OF_TERM = np.concatenate([np.full(part.stop - part.start, index) for index, part in enumerate(GROUPS.values())])
SLOPES_CHANGE = 0.4  # a move is mostly an offset; the gain and the pose's terms change less, for their size
_APPEARANCE, _DRIFT, NOISE = slice(len(GROUPS), -2), -2, -1


class Kernel:
    """Of one set of samples. `variances` are (2, amplitudes) throughout, and arrays over the samples (2, n)."""

    def __init__(self, samples: Table) -> None:
        self._terms = samples["terms"].transpose(1, 0, 2)
        self._folding = Folding(samples)
        self._features = self._folding.features(samples["appearance"], samples["is_read"])
        grams = [_gram(self._features[..., view]) for view in VIEWS.values()]
        # The ways in which the samples differ most are likelier to be gaze, so they count once more, as trends.
        both = grams[0] + grams[1]
        self._trend_scale = np.sqrt(np.einsum("ann->a", both) / (np.square(both).sum((1, 2)) + 1e-12))[:, None]
        self._along_samples = self._trend_scale[..., None] * both
        # Two eyes are never quite alike, least of all in glare, so each axis also has a little of the other's features.
        self._grams = np.array([*grams, _gram(self._along_samples), both[::-1]], float)
        self.noise_rad2 = samples["noise_rad2"].T
        caution = np.array([CAUTION.get(name, 1.0) for name in AMPLITUDES])
        self.usual_variances = np.tile(USUAL_VARIANCES * caution ** samples["watched"].mean(), (2, 1))
        # The less the network sees of a face, the more the crops have to add.
        self.usual_variances[:, _APPEARANCE] *= np.median(self.noise_rad2, axis=1, keepdims=True) / USUAL_NOISE_RAD2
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
            for variance, gram in zip(variances[axis, _APPEARANCE], self._grams[:, axis], strict=True):
                kernel[axis] += variance * gram
        return kernel

    def features(self, row: Row) -> Array:
        """(2, features): a frame's appearance, as each axis sees it."""
        return self._folding.features(appearance(row["image"])[None], row["is_read"][None])[:, 0]

    def with_frame(self, terms: Array, features: Array, variances: Array) -> tuple[Array, Array]:
        """A frame's likeness (2, n) to each sample, and (2,) to itself, without the noise."""
        weighted = terms * variances[:, GROUP_OF_TERM]
        of_views = [_times(self._features[..., view], features[:, view]) for view in VIEWS.values()]
        both = np.sum(of_views, axis=0)
        along_samples = self._trend_scale * both
        likenesses = np.array([*of_views, _times(self._along_samples, along_samples), both[::-1]])
        parts = [*(features[:, view] for view in VIEWS.values()), along_samples, features[::-1]]
        owns = [(part**2).sum(1) for part in parts]
        of_appearance = variances[:, _APPEARANCE].T
        return (
            _times(self._terms, weighted) + (of_appearance[..., None] * likenesses).sum(0),
            (weighted * terms).sum(1) + (of_appearance * owns).sum(0),
        )

    def weights_of_features(self, weights: Array, variances: Array) -> tuple[Array, Array]:
        """Weights (2, n) on the likeness to the samples, as weights on a frame's terms and on its `features`.

        The second are (2, 2, features): for each axis's own features, and then for the other's.
        """
        *of_views, of_trends, of_asymmetry = variances[:, _APPEARANCE].T[..., None] * weights
        of_trends = self._trend_scale * _times(self._along_samples, of_trends)
        of_features = [
            _times(self._features[..., view].transpose(0, 2, 1), of_view + of_trends)
            for view, of_view in zip(VIEWS.values(), of_views, strict=True)
        ]
        of_others = _times(self._features[::-1].transpose(0, 2, 1), of_asymmetry)
        of_terms = variances[:, GROUP_OF_TERM] * _times(self._terms.transpose(0, 2, 1), weights)
        return of_terms, np.array([np.hstack(of_features), of_others])

    def traces(self, matrices: Array) -> Array:
        """(2, amplitudes): the trace of each part at unit variance, times symmetric `matrices` (2, n, n)."""
        per_term = ((matrices @ self._terms) * self._terms).sum(1)
        traces = [per_term[:, part].sum(1) for part in GROUPS.values()]
        traces += [_inner(matrices, gram) for gram in (*self._grams, self._drift)]
        traces += [np.einsum("ann,an->a", matrices, self.noise_rad2)]
        return np.transpose(traces)

    def traces_of_moves(self, matrices: Array) -> Array:
        """(moves,): as `traces`, with both axes together."""
        blocks = [np.s_[:, :first, :first] for first in self.moves]
        return np.array([np.einsum("amn,amn", matrices[block], self._changing[block]) for block in blocks])


def _gram(features: Array) -> Array:
    return np.array([each @ each.T for each in features])


def _times(matrices: Array, vectors: Array) -> Array:
    """For each axis, in the matrices' precision."""
    return (matrices @ vectors[..., None].astype(matrices.dtype))[..., 0]


def _inner(first: Array, second: Array) -> Array:
    return np.array([np.vdot(one, other) for one, other in zip(first, second, strict=True)])
