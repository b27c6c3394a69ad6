"""`manifold` and `synthesis` behind the estimator interface, on rendered recordings."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from ambient_gaze import sample
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.crop import crop_eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.gaze.learner import Learner
from ambient_gaze.gaze.manifold.model import MOST_CLUSTERS
from ambient_gaze.gaze.methods import new_estimator
from ambient_gaze.gaze.profile import Profile, read_profile, write_profile
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.synthesis.model import SynthesisModel
from ambient_gaze.gaze.synthesis.samples import MOST_TRAINING, from_arrays, split
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker

FOLDERS = {"manifold": sample.FOLDER, "synthesis": Path(__file__).parent / "data" / "dots"}
SCORED = {"manifold": np.s_[30:], "synthesis": np.s_[:]}
SECOND_NS = 1_000_000_000


@dataclass
class Session:
    method: str
    screen: Screen
    readings: list  # with nothing from the eye network, which these methods must not use
    labels: dict
    truth: np.ndarray

    def estimator(self, live=False, **settings):
        return new_estimator(GazeSettings(method=self.method, **settings), self.screen, live)

    def play(self, estimator, labels=None):
        """Teach, and return the estimates of the frames whose true gaze is known."""
        labels, scored, gazes = self.labels if labels is None else labels, set(self.truth["frame"].astype(int)), []
        for frame, reading in enumerate(self.readings):
            if frame in scored:
                gazes.append(estimator.estimate(reading))
            if frame in labels:
                estimator.learn(labels[frame], self.readings[max(0, frame - 14) : frame + 1])
        estimator.finish()
        return gazes[SCORED[self.method]]

    def misses_px(self, gazes):
        truth = self.truth[SCORED[self.method]]
        points_px = [gaze.point_px if gaze else self.screen.size_px / 2 for gaze in gazes]
        return points_px - np.column_stack([truth["gaze_x"], truth["gaze_y"]])

    def error_deg(self, gazes):
        misses_m = np.linalg.norm(self.misses_px(gazes) * self.screen.pixel_m, axis=1)
        return np.degrees(np.arctan2(misses_m, self.truth["distance_m"][SCORED[self.method]])).mean()

    def probe(self, seconds_later=100, **changes):
        """A frame with open eyes, too late to be averaged with any other."""
        eyes = self.readings[int(self.truth["frame"][-2])].eyes
        return bare(replace(eyes, stamp_ns=eyes.stamp_ns + seconds_later * SECOND_NS, **changes))


def bare(eyes):
    return Reading(eyes, None, None, None)


def tracked(method):
    files = {"camera_info": "camera.yaml", "screen": "screen.yaml", "labels": "labels.csv"}
    folder = FOLDERS[method]
    recording = Recording(folder / "video.mp4", SourceSettings(**{k: str(folder / name) for k, name in files.items()}))
    tracker, readings, labels = HeadTracker(HeadSettings()), [], {}
    for moment in recording:
        readings.append(bare(crop_eyes(moment.frame, tracker.track(moment.frame).pose)))
        labels.update((moment.index, label) for label in moment.labels)
    truth = np.genfromtxt(folder / "truth.csv", delimiter=",", names=True)
    return Session(method, recording.screen, readings, labels, truth)


@pytest.fixture(scope="module")
def clicks():
    return tracked("manifold")


@pytest.fixture(scope="module")
def dots():
    return tracked("synthesis")


@pytest.fixture(scope="module", params=["clicks", "dots"])
def taught(request):
    session = request.getfixturevalue(request.param)
    estimator = session.estimator()
    return session, estimator, session.play(estimator)


def test_the_gaze_is_learned_and_its_ellipse_is_honest(taught):
    session, _, gazes = taught
    assert session.error_deg(gazes) < {"manifold": 4.5, "synthesis": 1.8}[session.method]
    pairs = [(miss, gaze) for miss, gaze in zip(session.misses_px(gazes), gazes, strict=True) if gaze]
    squares = np.array([miss @ np.linalg.solve(gaze.covariance_px2, miss) for miss, gaze in pairs])
    assert np.mean(squares < 5.991) > 0.8
    assert np.mean(squares < 0.2) < 0.5


def test_the_ray_passes_through_the_point(taught):
    session, estimator, _ = taught
    gaze = estimator.estimate(session.probe())
    assert session.screen.hit_px(estimator.screen_pose(), gaze.origin_m, gaze.direction) == pytest.approx(gaze.point_px)
    assert gaze.direction_covariance @ gaze.direction == pytest.approx(np.zeros(3), abs=1e-9)


def test_a_profile_gives_the_same_estimates(taught, tmp_path):
    session, estimator, _ = taught
    write_profile(tmp_path / "profile.npz", Profile(session.method, 0, {}, {}, estimator.state()))
    restored = session.estimator()
    restored.restore(read_profile(tmp_path / "profile.npz").gaze)
    before, after = (each.estimate(session.probe(200)) for each in (estimator, restored))
    assert after.point_px == pytest.approx(before.point_px, abs=0.01)
    assert after.covariance_px2 == pytest.approx(before.covariance_px2, rel=1e-3)


def test_an_untaught_state_can_be_restored_and_gives_no_gaze(taught):
    session, restored = taught[0], taught[0].estimator()
    restored.restore(session.estimator().state())
    assert restored.estimate(session.probe()) is None


def test_any_missing_misshapen_or_infinite_array_is_refused(taught):
    session, state = taught[0], taught[1].state()
    for name, array in state.items():
        others = {key: value for key, value in state.items() if key != name}
        for damage in ({}, {name: array[..., None]}, {name: np.full(array.shape, np.inf)}):
            with pytest.raises((KeyError, ValueError)):
                session.estimator().restore(others | damage)


def test_learning_live_ends_where_learning_offline_does(taught):
    session, offline, _ = taught
    live = session.estimator(live=True)
    session.play(live)
    expected_px = offline.estimate(session.probe(300)).point_px
    assert live.estimate(session.probe(300)).point_px == pytest.approx(expected_px, abs=40)


def test_unfamiliar_eyes_widen_the_ellipse(taught):
    session, estimator = taught[0], taught[0].estimator()
    estimator.restore(taught[1].state())
    glaring = session.probe().eyes.image.copy()
    glaring[16:26, 24:36] = glaring[16:26, 88:100] = 255
    usual, strange = estimator.estimate(session.probe()), estimator.estimate(session.probe(101, image=glaring))
    assert np.trace(strange.direction_covariance) > 1.3 * np.trace(usual.direction_covariance)


def test_a_covered_eye_teaches_nothing_and_gives_no_wrong_gaze(taught):
    session, estimator = taught[0], taught[0].estimator()
    estimator.restore(taught[1].state())
    covered = session.probe().eyes.image.copy()
    covered[:, :64] = np.random.default_rng(0).integers(0, 255, (48, 64))
    one_eyed = replace(session.probe(101, image=covered), is_read=np.array([False, True]))
    usual, gaze = estimator.estimate(session.probe()), estimator.estimate(one_eyed)
    if session.method == "manifold":
        assert gaze is None
    else:
        assert gaze.direction @ usual.direction > np.cos(np.radians(2))
    assert not estimator.learn(Label(0, "dot", np.array([500.0, 500])), [one_eyed])


def test_with_no_screen_targets_teach_a_ray(taught):
    session, estimator, _ = taught
    pose, blind = estimator.screen_pose(), replace(session, screen=None).estimator()
    targets = {
        frame: Label(label.stamp_ns, "target", pose.apply(session.screen.to_metres(label.point)))
        for frame, label in session.labels.items()
        if label.kind != "reference"
    }
    session.play(blind, targets)
    gaze = blind.estimate(session.probe(400))
    assert gaze.point_px is None
    assert gaze.direction @ estimator.estimate(session.probe(400)).direction > np.cos(np.radians(5))


def test_blank_crops_give_finite_estimates(taught):
    session, estimator = taught[0], taught[0].estimator()
    blank = np.full_like(session.probe().eyes.image, 112)
    for second, label in enumerate(list(session.labels.values())[-12:]):
        estimator.learn(label, [session.probe(second, image=blank)])
    estimator.finish()
    gaze = estimator.estimate(session.probe(image=blank))
    assert np.isfinite([*gaze.direction, *gaze.direction_covariance.flat]).all()


def test_manifold_neither_estimates_nor_learns_around_a_blink(clicks):
    estimator = clicks.estimator()
    clicks.play(estimator)
    learned, image, label = estimator.state()["images"], clicks.probe().eyes.image, Label(0, "click", np.zeros(2))
    shut = image.copy()
    shut[12:30] = image[38:44].mean(0)
    shut[27:29] = 40
    start = clicks.probe().eyes
    frames = [
        bare(replace(start, stamp_ns=start.stamp_ns + n * SECOND_NS // 30, image=shut if n == 21 else image))
        for n in range(26)
    ]
    gazes = []
    for n, reading in enumerate(frames):
        gazes.append(estimator.estimate(reading))
        if n in (20, 21, 22, 25):
            estimator.learn(label, [reading])
    estimator.finish()
    assert [n for n, gaze in enumerate(gazes) if gaze is None] == [21, 22, 23]
    assert estimator.state()["images"] == learned + 1


def test_manifold_averaging_steadies_a_fixation(clicks):
    state, jitter_px = clicks.estimator(), {}
    clicks.play(state)
    for smoothing in (False, True):
        estimator = clicks.estimator(smoothing=smoothing)
        estimator.restore(state.state())
        fixations = [[estimator.estimate(each) for each in clicks.readings[end - 6 : end + 1]] for end in clicks.labels]
        steps_px = [np.linalg.norm(gazes[-1].point_px - gazes[-2].point_px) for gazes in fixations if all(gazes)]
        jitter_px[smoothing] = np.median(steps_px)
    assert jitter_px[True] < 0.7 * jitter_px[False]


@pytest.mark.parametrize(("clustering", "clusters"), [(True, MOST_CLUSTERS), (False, 1)])
def test_manifold_makes_a_cluster_for_each_new_pose_up_to_a_bound(clicks, clustering, clusters):
    estimator, rotation = clicks.estimator(pose_clustering=clustering), clicks.probe().eyes.head.rotation
    for step, label in enumerate(clicks.labels.values()):
        estimator.learn(label, [clicks.probe(step, head=Pose(rotation, np.array([0, 0, 0.4 + 0.2 * step])))])
    estimator.finish()
    assert len(estimator.state()["pose_counts"]) == clusters


def test_synthesised_training_images_reconstruct_a_turned_head_better_than_the_originals(dots):
    estimator = dots.estimator(live=True)
    dots.play(estimator)
    samples = from_arrays(estimator.state())
    training, references = split(samples)
    models = [SynthesisModel.fitted(each, dots.screen) for each in (training, samples)]
    for turned in references:
        errors = []
        for model in models:
            anchor = model.anchors[np.linalg.norm(model.places - turned.place, axis=1).argmin()]
            errors.append(anchor.weights(turned.images)[1])
        assert errors[1] < errors[0]


def test_synthesis_keeps_a_calibration_safe_from_clicks_and_replaces_a_repeated_dot(dots):
    estimator, labels = dots.estimator(), list(dots.labels.values())[:10]
    assert estimator.learn(Label(0, "click", np.array([5.0, 5.0])), [dots.probe()])
    assert all(estimator.learn(label, [dots.probe()]) for label in labels + labels[:2])
    assert not estimator.learn(Label(0, "click", np.array([900.0, 5.0])), [dots.probe()])
    assert len(estimator.state()["kinds"]) == len(labels)


def test_synthesis_stops_growing(dots):
    estimator = dots.estimator(live=True)
    for index, point_px in enumerate(np.random.default_rng(0).uniform(0, 1000, (200, 2))):
        estimator.learn(Label(0, "click", point_px), [dots.readings[index]])
    estimator.finish()
    assert len(estimator.state()["kinds"]) == MOST_TRAINING


def test_synthesis_uses_a_known_tilt(dots):
    tilted = replace(dots, screen=replace(dots.screen, camera_tilt_deg=7.0))
    estimator = tilted.estimator()
    tilted.play(estimator, dict(list(dots.labels.items())[:6]))
    assert estimator.screen_pose().rotation == pytest.approx(tilted.screen.pose().rotation)


def test_a_live_learner_answers_with_the_old_model_while_it_fits_and_loses_no_lesson():
    may_finish = threading.Event()

    def teach(model, lessons):
        assert may_finish.wait(60)
        return model + lessons

    learner = Learner([], teach, live=True)
    for lesson in "abc":
        learner.add(lesson)
    assert learner.model() == []
    may_finish.set()
    assert learner.model(wait=True) == ["a", "b", "c"]
