"""From many vague saliency maps to a few gaze probability maps (thesis 4.2.2).

The thesis's constants are in the grey levels of its own camera. Here eyes are points whose total variance is 1.
"""

import numpy as np
from sklearn.metrics import euclidean_distances

from ambient_gaze.arrays import Array

SIMILARITY_FALL = 1.0  # κ_s
LEAST_SIMILARITY = 0.9  # the τ_s of clustering
FIXATION_SHARE = 0.7  # sets τ_f, which the thesis does not give
MOST_CLUSTERS = 200


def fixations(variances: Array) -> Array:
    """A mask of the samples that pass (4.5), whose measure falls as their variance rises."""
    return variances <= np.quantile(variances, FIXATION_SHARE)


def cluster(points: Array) -> Array:
    """The clusters' means. Each point in turn joins the most similar one, or starts one if none is similar enough."""
    reach = -np.log(LEAST_SIMILARITY) / SIMILARITY_FALL
    means, sizes = np.zeros((MOST_CLUSTERS, points.shape[1])), [1]
    means[0] = points[0]
    for point in points[1:]:
        offsets = point - means[: len(sizes)]
        distances = np.einsum("ij,ij->i", offsets, offsets)
        nearest = distances.argmin()
        if distances[nearest] > reach and len(sizes) < MOST_CLUSTERS:
            means[len(sizes)] = point
            sizes.append(1)
        else:
            sizes[nearest] += 1
            means[nearest] += offsets[nearest] / sizes[nearest]
    return means[: len(sizes)]


def probability_maps(means: Array, points: Array, maps: Array) -> Array:
    """(4.6) for each cluster, stretched to [0, 1]. `maps` is (samples, rows, columns)."""
    distances = euclidean_distances(means, points, squared=True)
    weights = np.exp(-SIMILARITY_FALL * (distances - distances.min(1, keepdims=True)))  # (4.4), kept from underflow
    # Taking 1/N from each weight takes the mean map, and with it the centre bias, from each sum.
    weights = weights / weights.sum(1, keepdims=True) - 1 / len(points)
    summed = np.tensordot(weights.astype(np.float32), maps.astype(np.float32), 1)
    summed -= summed.min((1, 2), keepdims=True)
    return summed / np.maximum(summed.max((1, 2), keepdims=True), 1e-3)
