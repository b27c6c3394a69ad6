import threading
from dataclasses import replace

import numpy as np
import pytest
from saliency_scenes import FRAME_NS, SCREEN, eyes_looking_at

from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.saliency_gp import aggregation, regression, samples
from ambient_gaze.gaze.saliency_gp.estimator import SaliencyGpEstimator
from ambient_gaze.gaze.saliency_gp.model import SaliencyGpModel
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.saliency.faces import gaussians

HEAD = Pose(FACING_CAMERA, np.array([0, 0.1, 0.6]))
TARGETS = np.array([(x, y) for x in (0.25, 0.5, 0.75) for y in (0.3, 0.5, 0.7)])


def reading(frame, point, generator):
    """It has no angles and no features: the method may use the crops alone."""
    return Reading(Eyes(frame * FRAME_NS, eyes_looking_at(point, generator), HEAD), None, None, None)


def watch_film(estimator, frames, first=0):
    """Each shot has three equal peaks, one of them looked at, and a stronger one that stays in the middle."""
    generator = np.random.default_rng(first)
    for frame in range(first, first + frames):
        if (frame - first) % 6 == 0:
            points = np.vstack([generator.uniform(0.1, 0.9, (3, 2)), [0.5, 0.5]])
            values = np.tensordot([0.3, 0.3, 0.3, 0.5], gaussians((18, 32), points * (32, 18), np.full(4, 1.5)), 1)
        estimator.watch(reading(frame, points[0], generator), SaliencyMap(frame * FRAME_NS, values.astype("f4")))


def new_estimator(live=False, screen=SCREEN):
    return SaliencyGpEstimator(GazeSettings(method="saliency_gp"), screen, live)


def estimates(estimator):
    generator = np.random.default_rng(5)
    return [estimator.estimate(reading(0, target, generator)) for target in TARGETS]


def points_px(estimator):
    return np.array([gaze.point_px for gaze in estimates(estimator)])


@pytest.fixture(scope="module")
def taught():
    estimator = new_estimator()
    watch_film(estimator, 1800)
    estimator.finish()
    return estimator


def test_it_learns_from_watching_and_knows_its_error(taught):
    targets_px = TARGETS * SCREEN.size_px
    misses_px, centre_px = points_px(taught) - targets_px, targets_px - SCREEN.size_px / 2
    assert np.linalg.norm(misses_px, axis=1).mean() < 0.35 * np.linalg.norm(centre_px, axis=1).mean()
    for gaze, miss_px in zip(estimates(taught), misses_px, strict=True):
        assert miss_px @ np.linalg.solve(gaze.covariance_px2, miss_px) < 6
        assert SCREEN.hit_px(SCREEN.pose(), gaze.origin_m, gaze.direction) == pytest.approx(gaze.point_px)


def test_with_no_feedback_passes_the_labels_are_drawn_from_the_maps_once(taught):
    plain = SaliencyGpEstimator(GazeSettings(method="saliency_gp", feedback_passes=0), SCREEN, live=False)
    plain.restore(taught.state())
    maps = plain.model.maps.reshape(len(plain.model.maps), -1)
    peaks = np.maximum(maps - np.quantile(maps, 0.8, axis=1, keepdims=True), 0)
    shares, x = peaks / peaks.sum(1, keepdims=True), np.tile(np.arange(32), 18)
    variance = (shares @ x**2 - (shares @ x) ** 2).mean() + 1 / 12
    drawn, fed_back = (
        np.linalg.inv(each.model.process.precisions[0]).diagonal().mean() - regression.AMPLITUDE
        for each in (plain, taught)
    )
    assert drawn == pytest.approx(variance, rel=0.1)
    assert fed_back < 0.8 * variance


def test_with_one_eye_unread_it_neither_estimates_nor_stores_a_sample(taught):
    estimator, generator = new_estimator(), np.random.default_rng(0)
    estimator.restore(taught.state())
    for frame in range(2000, 2030):
        one_eyed = replace(reading(frame, TARGETS[0], generator), is_read=np.array([True, False]))
        assert estimator.estimate(one_eyed) is None
        estimator.watch(one_eyed, SaliencyMap(frame * FRAME_NS, generator.random((18, 32), "f4")))
    assert len(estimator.samples) == len(taught.samples)


def test_there_is_no_estimate_before_learning():
    estimator = new_estimator()
    watch_film(estimator, 60)
    estimator.finish()
    assert estimates(estimator) == [None] * len(TARGETS)


def test_a_frozen_camera_teaches_nothing_false():
    estimator, generator = new_estimator(), np.random.default_rng(0)
    for frame in range(200):
        same = reading(frame, TARGETS[0], np.random.default_rng(0))
        estimator.watch(same, SaliencyMap(frame * FRAME_NS, generator.random((18, 32), "f4")))
    estimator.finish()
    for gaze in estimates(estimator):
        assert np.isfinite(gaze.point_px).all() and (gaze.covariance_px2.diagonal() > 300**2).all()


def test_a_profile_gives_the_same_estimates_and_survives_having_no_screen(taught):
    blind, restored = new_estimator(screen=None), new_estimator()
    blind.restore(taught.state())
    restored.restore(blind.state())
    assert estimates(blind)[0] is None
    assert points_px(restored) == pytest.approx(points_px(taught))


@pytest.mark.parametrize("name", ["vectors", "variances", "maps"])
def test_a_damaged_profile_is_refused(taught, name):
    with pytest.raises(ValueError, match="does not fit"):
        new_estimator().restore(taught.state() | {name: taught.state()[name][1:]})


def test_blank_and_static_screens_teach_next_to_nothing(taught):
    estimator, generator = new_estimator(), np.random.default_rng(0)
    estimator.restore(taught.state())
    for first, values in [(2000, np.zeros((18, 32), "f4")), (2600, np.eye(18, 32, dtype="f4"))]:
        for frame in range(first, first + 600):
            estimator.watch(reading(frame, generator.random(2), generator), SaliencyMap(frame * FRAME_NS, values))
    estimator.finish()
    assert len(estimator.samples) - len(taught.samples) <= 60
    assert np.linalg.norm(points_px(estimator) - points_px(taught), axis=1).mean() < 40


def test_live_frames_do_not_wait_for_a_fit(monkeypatch):
    release, fit = threading.Event(), SaliencyGpModel.fit
    monkeypatch.setattr(SaliencyGpModel, "fit", lambda *given: release.wait(60) and fit(*given))
    estimator = new_estimator(live=True)
    watch_film(estimator, 300)
    assert estimates(estimator)[0] is None
    release.set()
    estimator.finish()
    assert estimates(estimator)[0] is not None


def test_the_store_stays_bounded_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr(samples, "CAPACITY", 20)
    store = samples.SampleStore((2, 2))
    for frame in range(200):
        store.offer(frame * FRAME_NS, np.full(samples.VECTOR_LENGTH, frame), np.ones((4, 4), "f4"))
    frames = store.copy().vectors[:, 0]
    assert len(frames) == 20 and frames[-1] > 190 and (np.diff(frames) > 0).all()


def test_frames_beside_a_saccade_or_a_gap_are_not_fixations():
    store, places = samples.SampleStore((2, 2)), [0] * 10 + [1] * 10 + [5] * 10
    for frame, place in enumerate(places):
        stamp_ns = frame * FRAME_NS + 10**9 * (place == 5)
        store.offer(stamp_ns, np.full(samples.VECTOR_LENGTH, place), np.ones((2, 2), "f4"))
    assert np.flatnonzero(~aggregation.fixations(store.copy().variances)).tolist() == [8, 9]
    assert len(store) == 18 + 8


def test_clusters_are_the_means_of_similar_eyes():
    points = np.array([[0, 0], [3, 0], [0.2, 0], [3, 0.2], [0.1, 0.3]])
    assert aggregation.cluster(points) == pytest.approx(np.array([[0.1, 0.1], [3, 0.1]]))


def test_aggregation_is_equation_4_6():
    generator = np.random.default_rng(0)
    points, maps = generator.normal(size=(30, 3)), generator.random((30, 4, 5))
    weights = [np.exp(-aggregation.SIMILARITY_FALL * np.sum((points[0] - point) ** 2)) for point in points]
    expected = np.average(maps - maps.mean(0), axis=0, weights=weights)
    expected = (expected - expected.min()) / np.ptp(expected)
    assert aggregation.probability_maps(points[:1], points, maps)[0] == pytest.approx(expected, abs=1e-4)


def by_the_thesis(points, labels, noise, asked):
    """Means (4.12) and variances (4.13), with the kernel of (4.11)."""

    def kernel(first, second):
        return regression.AMPLITUDE * np.exp(-regression.KERNEL_FALL * ((first[:, None] - second) ** 2).sum(2))

    mixes = kernel(asked, points) @ np.linalg.inv(kernel(points, points) + np.diag(noise))
    return mixes @ labels, (kernel(asked, asked) - mixes @ kernel(points, asked)).diagonal()


def test_one_solve_equals_the_mean_of_a_process_for_each_set_of_draws():
    generator = np.random.default_rng(0)
    points, asked, draws = (generator.normal(size=size) for size in [(12, 3), (4, 3), (12, 2, regression.DRAWS)])
    labels, noise = draws.mean(2), draws.var(2)
    process = regression.Process.fit(points, labels, noise)
    (means, variances), held_out = process.predict(asked), process.held_out(labels, noise)
    for axis in (0, 1):
        each, expected_variances = by_the_thesis(points, draws[:, axis], noise[:, axis], asked)
        assert means[:, axis] == pytest.approx(each.mean(1))
        assert variances[:, axis] == pytest.approx(expected_variances)
        rest = by_the_thesis(points[1:], labels[1:, axis], noise[1:, axis], points[:1])
        assert [part[0, axis] for part in held_out] == pytest.approx([rest[0][0], rest[1][0]])


def test_a_map_with_two_peaks_gets_more_noise():
    cells = np.array([[-4.0, 0], [4, 0]])
    labels, noise = regression.draw_labels(np.array([[0.0, 1], [1, 1]]), cells, np.random.default_rng(0))
    assert labels[0] == pytest.approx([4, 0]) and noise[0, 0] < 0.1 and noise[1, 0] == pytest.approx(16, rel=0.15)


def test_variances_scale_by_the_square_of_the_screen(taught):
    larger = new_estimator(screen=Screen(3840, 2160, 0.531, 0.299))
    larger.restore(taught.state())
    assert points_px(larger) == pytest.approx(2 * points_px(taught))
    assert estimates(larger)[0].covariance_px2 == pytest.approx(4 * estimates(taught)[0].covariance_px2)
