from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation
from scipy.stats import norm

from ambient_gaze.gaze.manifold import interpolation, poses, refinement
from ambient_gaze.gaze.manifold.blinks import CorrelationGate
from ambient_gaze.gaze.manifold.cluster import MOST_SAMPLES, Cluster
from ambient_gaze.gaze.manifold.interpolation import Mesh, interpolate, interpolation_weights
from ambient_gaze.gaze.manifold.pca import IncrementalPca
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose

FRAME_NS = 33_333_333


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def looks_of(points):
    """Eyes whose look is linear in the gaze."""
    return points @ np.array([[0.3, 0.0, 0.1, 0.2], [0.0, 0.3, -0.2, 0.1]])


def grid(rng, side=8, step=0.08):
    return step * np.indices((side, side)).reshape(2, -1).T + rng.normal(0, step / 10, (side**2, 2))


def learn_pca(vectors, components):
    pca, coefficients = IncrementalPca.empty(vectors.shape[1], components), np.zeros((0, components))
    for vector in vectors:
        pca, matrix, offset = pca.including(vector)
        coefficients = np.vstack([coefficients @ matrix + offset, pca.subspace.coefficients(vector)])
    return pca, coefficients


def test_incremental_pca_equals_batch_pca_and_its_stored_coefficients_stay_current(rng):
    vectors = rng.normal(size=(60, 5)) @ rng.normal(size=(5, 40)) + rng.normal(size=40)
    pca, coefficients = learn_pca(vectors, 8)
    assert pca.variances == pytest.approx(np.linalg.eigvalsh(np.cov(vectors.T, bias=True))[::-1][:8], abs=1e-4)
    assert pca.subspace.mean + coefficients @ pca.subspace.basis == pytest.approx(vectors, abs=1e-3)


def test_a_truncated_pca_keeps_the_main_components_and_stays_orthonormal(rng):
    pca, _ = learn_pca(rng.normal(size=(500, 20)) * np.r_[9, 6, 4, np.full(17, 0.3)], 5)
    assert pca.subspace.basis @ pca.subspace.basis.T == pytest.approx(np.eye(5), abs=1e-4)
    assert np.abs(pca.subspace.basis[:3, :3]) == pytest.approx(np.eye(3), abs=0.15)


def test_pose_statistics_and_similarity_follow_the_thesis(rng):
    samples = rng.normal(size=(30, 7)) * np.r_[[40] * 3, [0.06] * 4]
    spread = poses.PoseSpread.around(samples[0])
    for sample in samples[1:]:
        spread = spread.including(sample)
    variances = [samples[:, :3].var(0).sum(), samples[:, 3:].var(0).sum()]
    assert spread.mean == pytest.approx(samples.mean(0))
    assert spread.variances == pytest.approx(variances)
    distances = [np.linalg.norm(part) for part in np.split(samples[0] - samples.mean(0), [3])]
    expected = norm.logpdf(distances, scale=np.sqrt(poses.KAPPA * np.array(variances))).sum()
    assert poses.log_similarities(samples[0], spread.mean[None], spread.variances[None]) == pytest.approx([expected])


def test_pose_vectors_are_as_far_apart_as_the_heads_are_turned():
    turns = Rotation.from_euler("z", [[-10], [10]], degrees=True).as_matrix()
    left, right = (poses.pose_vector(Pose(FACING_CAMERA @ turn, np.zeros(3))) for turn in turns)
    assert np.linalg.norm(left - right) == pytest.approx(2 * np.sin(np.radians(20) / 4))


def test_weights_minimise_the_reconstruction_error_and_sum_to_one(rng, monkeypatch):
    monkeypatch.setattr(interpolation, "RIDGE", 0.0)
    neighbours, look = rng.normal(size=(6, 12)), rng.normal(size=12)
    sums_to_one = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: ((look - w @ neighbours) ** 2).sum(), np.zeros(6), constraints=sums_to_one, tol=1e-12)
    weights, squared_error = interpolation_weights((neighbours - look) @ (neighbours - look).T)
    assert weights == pytest.approx(best.x, abs=1e-4)
    assert squared_error == pytest.approx(best.fun)


def test_neighbours_come_from_one_place_on_the_manifold_even_if_a_far_sample_looks_most_alike(rng):
    labels, gaze = grid(rng), np.array([0.13, 0.11])
    looks = looks_of(labels)
    looks[-1] = looks_of(gaze)
    point, log_reliability = interpolate(looks_of(gaze), looks, labels, Mesh.of(labels))
    assert point == pytest.approx(gaze, abs=0.005)
    assert log_reliability > -0.01


def test_the_search_widens_until_the_nearest_samples_hold_a_triangle(rng, monkeypatch):
    monkeypatch.setattr(interpolation, "NEAREST", 2)
    labels = grid(rng)
    distances = np.linalg.norm(labels - [0.3, 0.3], axis=1)
    chosen = Mesh.of(labels).neighbours(distances)
    assert distances.argmin() in chosen
    assert distances[chosen].max() < 0.25


@pytest.mark.parametrize("labels", [[[0, 0]], [[0, 0], [1, 1]], [[0, 0], [1, 1], [2, 2], [3, 3]]])
def test_labels_that_make_no_triangle_still_interpolate(labels):
    labels = np.array(labels, float)
    point, _ = interpolate(looks_of(labels.mean(0)), looks_of(labels), labels, Mesh.of(labels))
    assert point == pytest.approx(labels.mean(0), abs=0.02)


def test_refinement_equals_the_thesis_sums_taken_one_triangle_at_a_time(rng):
    clicks = rng.uniform(0, refinement.REFINING_RADIUS / 2, (refinement.MOST_NEIGHBOURS + 1, 2))
    looks = looks_of(clicks + rng.normal(0, 0.02, clicks.shape)) + rng.normal(0, 0.02, (len(clicks), 4))
    labels, misses = refinement.refine(looks, clicks, clicks)
    assert np.isfinite(misses).any()
    for index, click in enumerate(clicks):
        points, r = np.zeros((0, 2)), np.zeros(0)
        for corners in map(list, combinations(set(range(len(clicks))) - {index}, 3)):
            if Delaunay(clicks[corners]).find_simplex(click) >= 0:
                point, log_r = interpolate(looks[index], looks[corners], clicks[corners], Mesh.of(clicks[corners]))
                points, r = np.vstack([points, point]), np.append(r, np.exp(log_r))
        rq = r * np.exp(-((points - click) ** 2).sum(1) / (2 * refinement.CLICK_DEVIATION**2))
        assert labels[index] == pytest.approx((click + rq @ points) / (1 + rq.sum()))
        assert misses[index] == pytest.approx(
            np.linalg.norm(r @ points / r.sum() - click) if len(r) else np.nan, nan_ok=True
        )


def cluster_of(gazes, clicks):
    cluster = Cluster.of_one(np.zeros(7), looks_of(gazes[0]), clicks[0])
    for gaze, click in zip(gazes[1:], clicks[1:], strict=True):
        cluster = cluster.including(np.zeros(7), looks_of(gaze), click)
    return cluster


def test_refined_labels_lie_nearer_the_true_gaze_than_the_clicks(rng):
    gazes = grid(rng)
    cluster = cluster_of(gazes, gazes + rng.normal(0, 0.015, gazes.shape))
    true = cluster.looks @ np.linalg.pinv(looks_of(np.eye(2)))
    assert np.linalg.norm(cluster.labels - true) < 0.85 * np.linalg.norm(cluster.clicks - true)


def test_a_click_made_while_looking_elsewhere_is_deleted_and_its_neighbours_stay(rng):
    gazes = grid(rng)
    cluster = cluster_of(gazes, gazes).including(np.zeros(7), looks_of(np.array([0.6, 0.6])), np.array([0.2, 0.2]))
    assert cluster.clicks == pytest.approx(gazes)


def test_of_crowded_samples_the_one_with_the_least_miss_stays():
    labels = np.array([[0.5, 0.5], [0.505, 0.5], [0.5, 0.505], [0.9, 0.5]])
    assert refinement.survivors(labels, np.array([0.03, 0.01, 0.02, 0.05])).tolist() == [False, True, False, True]


def test_clicks_on_one_spot_leave_one_sample():
    assert len(cluster_of(np.full((20, 2), 0.5), np.full((20, 2), 0.5)).labels) == 1


def test_a_cluster_stops_growing(rng):
    gazes = grid(rng, side=18)
    assert len(cluster_of(gazes, gazes).labels) == MOST_SAMPLES


def rejected_frames(correlations):
    gate = CorrelationGate()
    for frame, correlation in enumerate(correlations):
        gate.add(frame * FRAME_NS, correlation)
    return [frame for frame in range(len(correlations)) if gate.rejects(frame * FRAME_NS)]


def test_a_blink_is_rejected_with_its_neighbouring_frames():
    assert rejected_frames([0.98] * 30 + [0.7] * 3 + [0.98] * 30) == list(range(28, 35))


def test_a_lasting_drop_in_correlation_is_no_blink():
    assert max(rejected_frames([0.99] * 90 + [0.85] * 90)) < 125
