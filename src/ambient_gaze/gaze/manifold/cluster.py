"""The samples that were taken with the head in much the same pose."""

from dataclasses import dataclass, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.manifold.interpolation import Mesh
from ambient_gaze.gaze.manifold.poses import PoseSpread
from ambient_gaze.gaze.manifold.refinement import refine, survivors

MOST_SAMPLES = 300  # past this the oldest goes


@dataclass(frozen=True, eq=False)
class Cluster:
    poses: PoseSpread
    looks: Array  # (n, components): the eyes' PCA coefficients, oldest first
    clicks: Array  # (n, 2): g_c
    labels: Array  # (n, 2): g, refined
    mesh: Mesh

    @classmethod
    def of_one(cls, pose: Array, look: Array, click: Array) -> "Cluster":
        return cls(PoseSpread.around(pose), look[None], click[None], click[None], Mesh.of(click[None]))

    def including(self, pose: Array, look: Array, click: Array) -> "Cluster":
        """With one more sample, and every sample refined, checked and pruned again."""
        looks, clicks, labels = (
            np.vstack([old, new])[-MOST_SAMPLES:]
            for old, new in ((self.looks, look), (self.clicks, click), (self.labels, click))
        )
        labels, misses = refine(looks, clicks, labels)
        kept = survivors(labels, misses)
        return Cluster(self.poses.including(pose), looks[kept], clicks[kept], labels[kept], Mesh.of(labels[kept]))

    def rebased(self, matrix: Array, offset: Array) -> "Cluster":
        """With its coefficients in a new subspace."""
        return replace(self, looks=self.looks @ matrix + offset)
