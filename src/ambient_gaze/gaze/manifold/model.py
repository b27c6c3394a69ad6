"""The adaptive clustering framework (thesis Algorithm 1). A model never changes: learning makes a new one."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.linalg import block_diag

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.alignment import align, standardised, window_at
from ambient_gaze.gaze.manifold.cluster import Cluster
from ambient_gaze.gaze.manifold.interpolation import interpolate
from ambient_gaze.gaze.manifold.pca import IncrementalPca
from ambient_gaze.gaze.manifold.poses import JOIN_SIMILARITY, log_similarities

REGION_PX, WINDOW_PX = (46, 26), (40, 20)  # W_1 x H_1 and W_2 x H_2
PIXELS = WINDOW_PX[0] * WINDOW_PX[1]
COMPONENTS = 30  # N, for each eye
OFFSET_COST = 0.002  # a subspace that learns from its own alignments would wander off the eye without it
MOST_CLUSTERS = 32  # past this the one that has gone longest without a sample goes
MOST_CONSULTED = 4  # the clusters nearest in pose; the rest have little weight in (3.9)
MOST_JOINED = 6  # clusters come to overlap, and each one that a sample joins is refined anew
MOST_MISSES = 60
_UNTAUGHT_MISSES = np.full((3, 2), 0.25)
_DEVIATIONS_PER_MEDIAN = 1.48 * 1.1  # for a normal distribution, and some more for heavier tails


@dataclass(frozen=True, eq=False)
class Appearance:
    vectors: Array  # (2, pixels): each eye's aligned window
    correlation: float  # with their reconstructions


@dataclass(frozen=True, eq=False)
class Prediction:
    point: Array  # (3.9)
    reliability: float  # (3.10)

    @property
    def doubt(self) -> float:
        """How many times larger the error is expected to be than at full reliability (Figure 3.3)."""
        return float(np.sqrt(1 - np.log(self.reliability)))


@dataclass(frozen=True, eq=False)
class ManifoldModel:
    eyes: tuple[IncrementalPca, ...] = (IncrementalPca.empty(PIXELS, COMPONENTS),) * 2
    clusters: tuple[Cluster, ...] = ()  # the one that took a sample last comes last
    misses: Array = field(default_factory=_UNTAUGHT_MISSES.copy)  # (n, 2): of the latest clicks, before learning each

    def appearance(self, image: Array) -> Appearance:
        """Equalise and align both eyes of a crop (section 3.4.1)."""
        regions = [cv2.equalizeHist(window_at(eye, REGION_PX).astype(np.uint8)) for eye in np.hsplit(image, 2)]
        if not self.clusters:
            return Appearance(standardised(np.array([window_at(region, WINDOW_PX) for region in regions])), 1.0)
        pairs = zip(regions, self.eyes, strict=True)
        right, left = (align(region, WINDOW_PX, pca.subspace, OFFSET_COST) for region, pca in pairs)
        return Appearance(np.array([right.vector, left.vector]), (right.correlation + left.correlation) / 2)

    def predict(self, vectors: Array, pose: Array) -> Prediction:
        """Needs a cluster. Works on logarithms, since far from every cluster all the weights would round to zero."""
        look, log_similarity = _look(self.eyes, vectors), self._log_similarities(pose)
        consulted = log_similarity.argsort()[-MOST_CONSULTED:]
        clusters = [self.clusters[index] for index in consulted]
        estimates = [interpolate(look, cluster.looks, cluster.labels, cluster.mesh) for cluster in clusters]
        points, log_reliability = (np.array(column) for column in zip(*estimates, strict=True))
        log_confidence = log_similarity[consulted] + log_reliability  # (3.8)
        reliability = _shares(log_similarity[consulted]) @ np.exp(log_reliability)
        return Prediction(_shares(log_confidence) @ points, max(float(reliability), 1e-30))

    def including(self, vectors: Array, pose: Array, click: Array, clustering: bool) -> "ManifoldModel":
        updates = [pca.including(vector) for pca, vector in zip(self.eyes, vectors, strict=True)]
        eyes, matrices, offsets = zip(*updates, strict=True)
        matrix, offset, look = block_diag(*matrices), np.concatenate(offsets), _look(eyes, vectors)
        log_similarity = self._log_similarities(pose)
        near = log_similarity > (np.log(JOIN_SIMILARITY) if clustering else -np.inf)
        near[log_similarity.argsort()[:-MOST_JOINED]] = False
        clusters = [cluster.rebased(matrix, offset) for cluster in self.clusters]
        others = [clusters[index] for index in np.flatnonzero(~near)]
        joined = [clusters[index].including(pose, look, click) for index in np.flatnonzero(near)]
        joined = joined or [Cluster.of_one(pose, look, click)]
        return ManifoldModel(
            eyes, tuple(others + joined)[-MOST_CLUSTERS:], self._misses_including(vectors, pose, click)
        )

    @cached_property
    def deviations(self) -> Array:
        """The error along x and y for a doubt of one. The median ignores clicks made while looking elsewhere."""
        return np.maximum(_DEVIATIONS_PER_MEDIAN * np.median(self.misses, axis=0), 0.005)

    def _misses_including(self, vectors: Array, pose: Array, click: Array) -> Array:
        if not self.clusters:
            return self.misses
        prediction = self.predict(vectors, pose)
        return np.vstack([self.misses, np.abs(prediction.point - click) / prediction.doubt])[-MOST_MISSES:]

    def _log_similarities(self, pose: Array) -> Array:
        return log_similarities(pose, *self._pose_spreads) if self.clusters else np.zeros(0)

    @cached_property
    def _pose_spreads(self) -> tuple[Array, Array]:
        spreads = [cluster.poses for cluster in self.clusters]
        return np.array([spread.mean for spread in spreads]), np.array([spread.variances for spread in spreads])


def _look(eyes: tuple[IncrementalPca, ...], vectors: Array) -> Array:
    coefficients = [pca.subspace.coefficients(vector) for pca, vector in zip(eyes, vectors, strict=True)]
    return np.concatenate(coefficients, dtype=float)


def _shares(logarithms: Array) -> Array:
    weights = np.exp(logarithms - logarithms.max())
    return weights / weights.sum()
