"""A model as the plain arrays of a profile."""

from collections.abc import Mapping

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.alignment import Subspace
from ambient_gaze.gaze.learner import stored
from ambient_gaze.gaze.manifold.cluster import Cluster
from ambient_gaze.gaze.manifold.interpolation import Mesh
from ambient_gaze.gaze.manifold.model import COMPONENTS, PIXELS, ManifoldModel
from ambient_gaze.gaze.manifold.pca import IncrementalPca
from ambient_gaze.gaze.manifold.poses import PoseSpread


def to_arrays(model: ManifoldModel) -> dict[str, Array]:
    arrays = {
        "images": np.array(model.eyes[0].count),
        "means": np.array([pca.subspace.mean for pca in model.eyes]),
        "bases": np.array([pca.subspace.basis for pca in model.eyes]),
        "variances": np.array([pca.variances for pca in model.eyes]),
        "pose_counts": np.array([cluster.poses.count for cluster in model.clusters], int),
        "misses": model.misses,
    }
    for index, cluster in enumerate(model.clusters):
        arrays |= {
            f"{index}/pose_mean": cluster.poses.mean,
            f"{index}/pose_variances": cluster.poses.variances,
            f"{index}/looks": cluster.looks,
            f"{index}/clicks": cluster.clicks,
            f"{index}/labels": cluster.labels,
        }
    return arrays


def from_arrays(state: Mapping[str, Array]) -> ManifoldModel:
    images, variances = int(stored(state, "images")), stored(state, "variances", 2, COMPONENTS)
    means, bases = stored(state, "means", 2, PIXELS), stored(state, "bases", 2, COMPONENTS, PIXELS)
    eyes = tuple(IncrementalPca(Subspace(means[eye], bases[eye]), variances[eye], images) for eye in range(2))
    counts = stored(state, "pose_counts", None)
    clusters = tuple(_cluster(state, index, int(count)) for index, count in enumerate(counts))
    return ManifoldModel(eyes, clusters, stored(state, "misses", None, 2))


def _cluster(state: Mapping[str, Array], index: int, count: int) -> Cluster:
    poses = PoseSpread(stored(state, f"{index}/pose_mean", 7), stored(state, f"{index}/pose_variances", 2), count)
    looks = stored(state, f"{index}/looks", None, 2 * COMPONENTS)
    clicks, labels = (stored(state, f"{index}/{name}", len(looks), 2) for name in ("clicks", "labels"))
    return Cluster(poses, looks, clicks, labels, Mesh.of(labels))
