"""Chapter 4 from end to end: samples in, a map from eyes to the screen out."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.alignment import Subspace
from ambient_gaze.gaze.saliency_gp.aggregation import cluster, fixations, probability_maps
from ambient_gaze.gaze.saliency_gp.regression import Process, fit_to_maps
from ambient_gaze.gaze.saliency_gp.samples import Samples

_COMPONENTS, _SPANNING_SAMPLES = 16, 300  # distances are taken in a subspace, which leaves the sensor's noise out


@dataclass(frozen=True, eq=False)
class SaliencyGpModel:
    subspace: Subspace  # scaled so that the learned eyes have a total variance of 1
    maps: Array  # (clusters, rows, columns): the gaze probability map of each of the process's points
    process: Process
    scatter: Array  # (2,) in cells²

    @classmethod
    def fit(cls, samples: Samples, passes: int) -> "SaliencyGpModel":
        steady = fixations(samples.variances)
        vectors = samples.vectors[steady].astype(np.float32)
        subspace = Subspace.spanning(vectors[:: 1 + len(vectors) // _SPANNING_SAMPLES], _COMPONENTS)
        if not len(subspace.basis):  # a frozen camera gives eyes that never differ, and the process needs a dimension
            subspace = Subspace(subspace.mean, np.zeros_like(subspace.mean)[None])
        spread = np.sqrt(subspace.coefficients(vectors).var(0).sum())
        subspace = Subspace(subspace.mean, subspace.basis / max(spread, 1e-6))
        points = subspace.coefficients(vectors).astype(float)
        means = cluster(points)
        maps = probability_maps(means, points, samples.maps[steady])
        return cls(subspace, maps, *fit_to_maps(means, maps, passes))

    def predict(self, vectors: Array, screen_px: Array) -> tuple[Array, Array]:
        """Points (4.15) and their variances (4.16), each (count, 2), on a screen of this width and height."""
        means, variances = self.process.predict(self.subspace.coefficients(vectors))
        cell_px = screen_px / self.maps.shape[:0:-1]
        return screen_px / 2 + means * cell_px, (variances + self.scatter) * cell_px**2
