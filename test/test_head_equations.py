"""Chapter 2's equations, against independent answers."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from ambient_gaze.geometry.pose import FACING_CAMERA, Pose
from ambient_gaze.head import bundle
from ambient_gaze.head.bundle import ShapeLearner, ShapeSample, adjust, widest_set
from ambient_gaze.head.face_model import FaceModel, deform
from ambient_gaze.head.fitting import Noise, Sighting, fit_frame, linearise, nudge, nudge_between
from ambient_gaze.head.head_model import shipped_model
from ambient_gaze.head.particle.features import EPSILON, RHO, find_features
from ambient_gaze.head.particle.filter import ParticleFilter
from ambient_gaze.head.particle.patches import Windows, scores_at

MODEL = shipped_model().landmarks


def random_pose(rng):
    turn = Rotation.from_rotvec(rng.normal(0, 0.3, 3)).as_matrix()
    return Pose(turn @ FACING_CAMERA, rng.normal([0, 0, 0.6], 0.05))


def view_of(shape, pose, actions, deviation_m=1e-4):
    points_m = pose.apply(np.einsum("s,a,sack->kc", np.r_[1, shape], np.r_[1, actions], MODEL.core_m))
    noise = Noise(np.full(len(points_m), deviation_m))
    return ShapeSample(Sighting(np.eye(3), 0.6, (0.6 * points_m[:, :2] / points_m[:, 2:]).T, noise), pose, actions)


def random_views(rng, shape, count):
    return [view_of(shape, random_pose(rng), rng.normal(0, 0.7, MODEL.action_count)) for _ in range(count)]


def test_n_mode_svd_rebuilds_a_bilinear_tensor(request, monkeypatch):
    monkeypatch.syspath_prepend(request.config.rootpath)
    from tools.face_model.tensor import decompose

    rng = np.random.default_rng(0)
    people, expressions = np.c_[np.ones(12), rng.normal(2, 3, (12, 3))], np.c_[np.ones(9), rng.normal(1, 2, (9, 2))]
    faces = np.einsum("ps,ea,sack->peck", people, expressions, rng.normal(size=(4, 3, 3, 10)))
    core, shapes, actions = decompose(faces, 3, 2)
    model = FaceModel(core)
    assert deform(model.of_shape(shapes[5]), actions[7]) == pytest.approx(faces[5, 7])
    assert deform(model.of_actions(actions[2]), shapes[11]) == pytest.approx(faces[11, 2])
    for scores in (shapes, actions):
        assert scores.mean(0) == pytest.approx(0, abs=1e-9)
        assert scores.std(0) == pytest.approx(1)


def test_derivatives_match_finite_differences():
    rng = np.random.default_rng(1)
    (view,) = random_views(rng, np.zeros(MODEL.shape_count), 1)
    face_m = MODEL.core_m[0]

    def misses(step):
        return linearise(view.sighting, nudge(view.pose, step), deform(face_m, view.actions + step[6:]), face_m[1:])

    steps = 1e-8 * np.eye(6 + MODEL.action_count)
    numeric = [(misses(-step)[0] - misses(step)[0]) / 2e-8 for step in steps]
    np.testing.assert_allclose(misses(steps[0] * 0)[1], numeric, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("seed", range(3))
def test_expressions_and_outliers_do_not_move_the_fitted_pose(seed):
    rng = np.random.default_rng(seed)
    view = view_of(np.zeros(MODEL.shape_count), random_pose(rng), rng.uniform(-2.5, 2.5, MODEL.action_count), 1e-4)
    view.sighting.points_m[:, 20::10] += 0.02
    guess = nudge(view.pose, rng.normal(0, [0.002, 0.002, 0.01, 0.03, 0.03, 0.03]))
    fit = fit_frame(view.sighting, MODEL.core_m[0], guess, np.zeros(MODEL.action_count), 60)
    rigid = fit_frame(view.sighting, MODEL.core_m[0, :1], guess, np.zeros(0), 60)
    miss, rigid_miss = (np.linalg.norm(nudge_between(view.pose, found.pose)) for found in (fit, rigid))
    assert miss < min(np.radians(0.3), rigid_miss / 2)
    assert fit.actions[:2] == pytest.approx(view.actions[:2], abs=0.2)  # in deviations


def test_bundle_adjustment_recovers_the_shape_within_its_bounds():
    rng = np.random.default_rng(2)
    shape = rng.uniform(-1.5, 1.5, MODEL.shape_count)
    views = random_views(rng, shape, 7)
    assert adjust(MODEL, views, 0 * shape, 0.01, 30).shape == pytest.approx(shape, abs=0.1)

    shape[0] = 4
    views = [
        ShapeSample(view.sighting, nudge(view.pose, np.r_[0, 0, 0.1, 0, 0, 0]), view.actions)
        for view in random_views(rng, shape, 7)
    ]
    result = adjust(MODEL, views, 0 * shape, 0.01, 30)
    assert np.abs(result.shape).max() == bundle.SHAPE_RANGE
    moves = np.array([nudge_between(old.pose, new.pose) for old, new in zip(views, result.views, strict=True)])
    assert np.abs(moves).max(0)[2] == pytest.approx(bundle.POSE_RANGE[2])


@pytest.mark.parametrize("seed", range(5))
def test_the_frame_set_has_the_widest_poses_that_include_the_newest(seed):
    views = random_views(np.random.default_rng(seed), np.zeros(MODEL.shape_count), 8)
    sets = [[*older, views[-1]] for older in combinations(views[:-1], 6)]
    assert widest_set(views) == max(
        sets, key=lambda chosen: np.var([view.pose.rotation[2] for view in chosen], 0).sum()
    )


def test_the_shape_is_the_mean_of_the_adjustments(monkeypatch):
    results = list(np.random.default_rng(3).normal(size=(4, MODEL.shape_count)))
    expected = np.mean(results, 0)
    monkeypatch.setattr(bundle, "adjust", lambda _, views, *rest: bundle.Adjustment(views, results.pop()))
    learner = ShapeLearner(MODEL, 1.0, live=False)
    for second, view in enumerate(random_views(np.random.default_rng(4), expected, 4)):
        assert learner.wants(second * 10**9)
        learner.add(second * 10**9, view)
        learner.collect()
        assert not learner.wants(second * 10**9 + 1)
    assert learner.shape == pytest.approx(expected)


def smooth_windows(count):
    levels = np.random.default_rng(5).normal(size=(count, 34, 34)).astype(np.float32)
    return Windows(np.array([cv2.GaussianBlur(window, (0, 0), 2.5) for window in levels]), None, None)


def test_scores_are_normalised_correlations():
    windows = smooth_windows(2)
    templates = windows.patches_at(np.array([[2.0, -3.0], [0.0, 0.0]]))
    offsets = np.array([[[2.0, -3.0], [-1.0, 1.0], [40.0, 0.0]]] * 2)
    scores = scores_at(windows.correlations(templates), offsets)
    expected = np.corrcoef(templates[0].ravel(), windows.levels[0, 10:26, 8:24].ravel())[0, 1]
    assert scores[0] == pytest.approx([1, expected, 0], abs=1e-3)


def test_feature_finding_minimises_its_energy():
    windows = smooth_windows(1)
    first, previous = (windows.patches_at(np.array([offset])) for offset in ([1.5, -1.0], [1.0, -0.6]))
    predicted = np.zeros((1, 2))

    def energy(offset):
        patch = windows.patches_at(offset[None])
        return (RHO * (patch - previous) ** 2 + (patch - first) ** 2).sum() + EPSILON * offset @ offset

    best = minimize(energy, [0.5, -0.5], method="Nelder-Mead", options={"initial_simplex": [[0, 0], [2, 0], [0, -2]]}).x
    assert find_features(windows, first, previous, predicted)[0] == pytest.approx(best, abs=0.1)


def test_particles_keep_up_with_a_fast_head_by_spreading_with_its_speed():
    state = np.r_[0, 0, 0.6, np.zeros(8)]
    particles, velocity = ParticleFilter(state, 1000), np.zeros(11)
    for _ in range(40):
        velocity[[0, 4]] += 0.01, 0.03  # up to 0.4 m/s and 70°/s: 25 times the least diffusion in a frame
        state = state + velocity / 30
        deviations = np.repeat([0.01, 0.1, 1], [3, 3, 5])
        particles.step(1 / 30, lambda states, at=state, by=deviations: np.linalg.norm((states - at) / by, axis=1))
    assert particles.state[:3] == pytest.approx(state[:3], abs=0.003)
    assert particles.state[3:6] == pytest.approx(state[3:6], abs=0.03)
