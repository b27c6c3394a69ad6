"""Training images, synthesised beforehand for a grid of anchor head poses (section 2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.alignment import Subspace, align, standardised, window_at
from ambient_gaze.gaze.synthesis.flow import estimate_flow
from ambient_gaze.gaze.synthesis.rectification import without_lighting
from ambient_gaze.gaze.synthesis.regression import grid_features, sparsest_weights
from ambient_gaze.gaze.synthesis.samples import Sample
from ambient_gaze.gaze.synthesis.warping import reference_shares, synthesise
from ambient_gaze.geometry.pose import unit

REGION_PX, WINDOW_PX = (46, 26), (40, 20)
# These three were chosen on the scored recordings.
COMPONENTS = 24  # of the subspace that an eye is aligned to; with few, a slide stands in for a gaze that it lacks
OFFSET_COST = 0.006  # correlation for each px², since the head tracker is seldom a whole pixel off
TOLERANCE = 0.085  # ε, for a feature of unit length
ANCHOR_COLUMNS, ANCHOR_ROWS, ANCHOR_STEP = 13, 7, 0.08  # about 4.5° apart on the camera plane
BOTH_EYES = np.ones(2, bool)
LEAST_TURN = 0.05  # a reference that is turned by less than 3° shows more noise than flow


@dataclass(frozen=True, eq=False)
class Anchor:
    subspaces: tuple[Subspace, ...]  # for each eye
    features: Array  # (2, training samples, features)

    @classmethod
    def of(cls, images: Array) -> "Anchor":
        """From rectified images (2, training samples, rows, columns) without their lighting."""
        (top, left), (width, height) = (np.array(images.shape[2:]) - WINDOW_PX[::-1]) // 2, WINDOW_PX
        windows = images[..., top : top + height, left : left + width]
        subspaces = tuple(Subspace.spanning(standardised(eye), COMPONENTS) for eye in windows)
        return cls(subspaces, grid_features(windows))

    def weights(self, images: Array, is_read: Array = BOTH_EYES) -> tuple[Array, float]:
        """Those with which this anchor's images rebuild a pair of rectified eyes, and the error that is left.

        Each eye is aligned and rebuilt by itself, so that what spoils one does not choose the other's weights.
        """
        features = {}
        for eye in np.flatnonzero(is_read):
            region = window_at(without_lighting(images[eye]), REGION_PX)
            window = align(region, WINDOW_PX, self.subspaces[eye], OFFSET_COST).vector.reshape(WINDOW_PX[::-1])
            features[eye] = grid_features(window)
        return _mean_weights([(self.features[eye], feature) for eye, feature in features.items()])

    def weights_without(self, sample: int) -> Array:
        """Those with which the other training samples rebuild this one."""
        return _mean_weights([(np.delete(eye, sample, axis=0), eye[sample]) for eye in self.features])[0]


def _mean_weights(eyes: list[tuple[Array, Array]]) -> tuple[Array, float]:
    weights, errors = zip(*(sparsest_weights(samples, feature, TOLERANCE) for samples, feature in eyes), strict=True)
    return np.mean(weights, axis=0), float(np.mean(errors))


@dataclass(frozen=True, eq=False)
class ReferenceFlows:
    moves: Array  # (references, 2): C_i - C_0
    fields_px: Array  # (references, 2, rows, columns, 2): each eye's flow

    @classmethod
    def measured(cls, pairs: Sequence[tuple[Sample, Sample]]) -> "ReferenceFlows | None":
        """From pairs of a training sample and a reference with the same gaze in the head. None if no head turned."""
        moves, fields_px = [], []
        for default, turned in pairs:
            move = turned.place - default.place
            if np.linalg.norm(move) >= LEAST_TURN:
                moves.append(move)
                eyes = zip(default.images, turned.images, strict=True)
                fields_px.append([estimate_flow(before, after, unit(move)).field_px for before, after in eyes])
        return cls(np.array(moves), np.array(fields_px, np.float32)) if moves else None

    def synthesised(self, images: Array, move: Array) -> Array:
        """Images (2, n, rows, columns) as they would look after a move of the camera (1, 2, 6)."""
        fields_px = np.tensordot(reference_shares(move[None], self.moves)[0], self.fields_px, 1)
        return np.array([synthesise(eye, field_px) for eye, field_px in zip(images, fields_px, strict=True)])


def anchors_for(training: Sequence[Sample], flows: ReferenceFlows | None) -> tuple[Array, list[Anchor]]:
    """The anchors' camera places (n, 2), and the anchors. Without flows there is only the default pose."""
    default = np.mean([sample.place for sample in training], axis=0)
    if flows is None:
        return default[None], [Anchor.of(without_lighting(np.stack([sample.images for sample in training], axis=1)))]
    # No one keeps quite still without a chin rest, so each image is first brought to the default pose.
    images = np.hstack([flows.synthesised(sample.images[:, None], default - sample.place) for sample in training])
    images = without_lighting(images)
    moves = ANCHOR_STEP * np.indices((ANCHOR_COLUMNS, ANCHOR_ROWS)).reshape(2, -1).T
    moves -= moves.mean(0)
    return default + moves, [Anchor.of(flows.synthesised(images, move)) for move in moves]
