"""`fused` with labels that are wrong, and at desks that are not as stated."""

from dataclasses import replace

import numpy as np
import pytest
from simulated_gazer import SCREEN, Gazer

from ambient_gaze.datatypes.label import Label
from ambient_gaze.gaze.fused import thinning
from ambient_gaze.gaze.fused.desks import Desk, desks_for
from ambient_gaze.geometry.pose import Pose, unit

BUTTON_PX = np.array([700.0, 400.0])
MIRROR = Pose(np.diag([-1.0, 1, 1]), np.zeros(3))


def reopened(gazer, screen=SCREEN):
    """The same person at the same desk, in a new run from their profile."""
    gazer.estimator.finish()
    state, gazer.estimator = gazer.estimator.state(), Gazer(screen).estimator
    gazer.estimator.restore(state)
    return gazer


def said(gazer):
    findings = gazer.estimator.findings()
    return " ".join(findings.setup + findings.likely_causes)


def test_honest_labels_at_the_stated_desk_give_no_findings():
    gazer = Gazer()
    gazer.teach(40, stray_share=0.1)
    findings = gazer.estimator.findings()
    assert not said(gazer)
    assert 1 <= findings.labels_disbelieved <= 8
    assert not findings.misses_far_exceed_doubt


@pytest.mark.parametrize(
    ("eyes_px", "least_kept"),
    [(None, 40), ([1000, 550], 40), ([560, 400], 35)],  # presses that nearly fit are believed for a few labels
    ids=["roaming", "8 degrees away", "3.5 degrees away"],
)
def test_one_button_pressed_with_the_eyes_elsewhere_neither_spoils_nor_displaces_a_profile(
    eyes_px, least_kept, monkeypatch
):
    monkeypatch.setattr(thinning, "MOST_SAMPLES", 40)
    gazer = Gazer()
    gazer.teach(40)
    good_m = reopened(gazer).estimator.state()["samples/screen_m"]
    for _ in range(60):
        gazer.move_head()
        gazer.look(gazer.somewhere() if eyes_px is None else eyes_px)
        gazer.estimator.learn(Label(gazer.stamp_ns, "click", BUTTON_PX + gazer.rng.normal(0, 5, 2)), gazer.recent)
    findings = gazer.estimator.findings()
    assert findings.labels_disbelieved >= 55
    assert findings.misses_far_exceed_doubt
    assert "one spot" in said(gazer)
    error_deg, coverage = reopened(gazer).trial()
    kept = np.isin(good_m[:, 0], gazer.estimator.state()["samples/screen_m"][:, 0])
    assert kept.sum() >= least_kept
    assert gazer.estimator.findings().labels_disbelieved == 0
    assert error_deg < 0.7
    assert coverage > 0.85


def test_two_neighbouring_buttons_pressed_while_the_eyes_rest_elsewhere_are_no_move():
    gazer = Gazer()
    gazer.teach(20)
    for press in range(20):
        gazer.look([1000, 550])
        gazer.estimator.learn(Label(gazer.stamp_ns, "click", np.array([700.0 + 140 * (press % 2), 400])), gazer.recent)
    assert gazer.trial(20)[0] < 0.8


def test_one_button_that_is_looked_at_raises_no_alarm():
    gazer = Gazer()
    gazer.teach(15)
    for _ in range(50):
        gazer.look(BUTTON_PX)
        gazer.estimator.learn(Label(gazer.stamp_ns, "click", BUTTON_PX + gazer.rng.normal(0, 20, 2)), gazer.recent)
    assert gazer.estimator.findings().labels_disbelieved <= 2
    assert not said(gazer)


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_teach_nothing_and_good_ones_are_then_believed(seed):
    gazer, untaught = (Gazer(seed=seed, smoothing=False, settling=False) for _ in range(2))
    gazer.teach(25, stray_share=1.0)
    reading = gazer.reading(gazer.somewhere())
    taught_gaze, untaught_gaze = gazer.estimator.estimate(reading), untaught.estimator.estimate(reading)
    assert taught_gaze.point_px == pytest.approx(untaught_gaze.point_px)
    assert taught_gaze.covariance_px2 == pytest.approx(untaught_gaze.covariance_px2)
    assert "do not follow the eyes" in said(gazer)
    gazer.teach(8)
    assert gazer.trial(15)[0] < 1.5
    assert not said(gazer)


@pytest.mark.parametrize(("good", "is_kept"), [(2, False), (6, True)])
def test_two_labels_that_fit_before_random_ones_are_luck_and_six_are_not(good, is_kept):
    gazer = Gazer()
    gazer.teach(good)
    gazer.teach(15, stray_share=1.0)
    assert (gazer.trial(10)[0] < 2) == is_kept


FAULTS = {
    "y upward": lambda point_px: np.array([point_px[0], SCREEN.height_px - point_px[1]]),
    "1.25 times too small": lambda point_px: point_px / 1.25,
    "2 times too small": lambda point_px: point_px / 2,
}


@pytest.mark.parametrize(("fault", "good_before"), [*((fault, 0) for fault in FAULTS), ("y upward", 15)])
def test_labels_in_other_coordinates_are_named_and_read_as_meant(fault, good_before):
    gazer = Gazer()
    gazer.teach(good_before)
    gazer.teach(25, relabel=FAULTS[fault])
    assert fault in said(gazer)
    assert gazer.estimator.meant_px(FAULTS[fault](BUTTON_PX)) == pytest.approx(BUTTON_PX)
    assert reopened(gazer).trial(20)[0] < 0.8


def test_a_mirrored_picture_is_found_and_gives_the_true_ray():
    gazer = Gazer()
    true_pose, gazer.screen_pose = gazer.screen_pose, MIRROR @ gazer.screen_pose
    gazer.teach(15)
    assert "mirrored" in said(gazer)
    assert reopened(gazer).estimator.learned_from_a_mirror()
    gaze = gazer.look([300, 800])[-1]
    assert gaze.point_px == pytest.approx([300, 800], abs=50)
    assert gaze.origin_m == pytest.approx(MIRROR.apply(gazer.head.position_m))
    true_ray = unit(true_pose.apply(SCREEN.to_metres(np.array([300, 800]))) - gaze.origin_m)
    assert np.degrees(np.arccos(gaze.direction @ true_ray)) < 3


@pytest.mark.parametrize(
    ("camera_xyz_m", "size", "words"),
    [
        ((0.265, 0.32, 0), 1.0, ["below the screen"]),
        ((-0.02, 0.15, 0), 1.0, ["left of the screen"]),
        ((0.133, -0.005, 0), 0.5, ["0.27 m wide", "2.0 times"]),
        ((0.093, 0.11, 0), 0.35, ["below the screen", "0.19 m wide"]),
    ],
)
def test_the_cameras_side_and_the_screens_size_are_found(camera_xyz_m, size, words):
    gazer = Gazer()
    gazer.screen_pose, gazer.size = replace(SCREEN, camera_xyz_m=camera_xyz_m).pose(0), size
    gazer.offset_deg = np.array([1.0, -1.0])
    gazer.teach(6, "dot")
    assert gazer.trial(10)[0] < 1.5
    gazer.teach(19, "dot")
    assert [word for word in words if word not in said(gazer)] == []
    error_deg, coverage = reopened(gazer).trial(20)
    assert error_deg < 0.7
    assert coverage >= 0.85
    gaze = gazer.look([300, 800])[-1]
    assert SCREEN.hit_px(gazer.estimator.screen_pose(), gaze.origin_m, gaze.direction) == pytest.approx(gaze.point_px)


def test_a_wrongly_stated_tilt_is_found():
    gazer = Gazer(replace(SCREEN, camera_tilt_deg=0.0))
    gazer.screen_pose = SCREEN.pose(30)
    gazer.teach(60, "dot")
    assert "tilted" in said(gazer)
    found = gazer.estimator.screen_pose().rotation
    assert np.degrees(np.arccos(found[:, 2] @ gazer.screen_pose.rotation[:, 2])) < 8


def test_each_desk_puts_a_label_where_its_own_screen_has_it():
    desks, label_m = desks_for(SCREEN), np.array([0.1, 0.05, 0])
    points_m = dict(zip(desks.all, desks.points_m(label_m), strict=True))
    assert points_m[Desk()] == pytest.approx(SCREEN.pose(5).apply(label_m))
    assert points_m[Desk(mirrored=True)] == pytest.approx(SCREEN.pose(5).apply(label_m) * [-1, 1, 1])
    assert points_m[Desk(y_upward=True)] == pytest.approx(SCREEN.pose(5).apply(np.array([0.1, 0.25, 0])))
    assert points_m[Desk(label_scale=2.0)] == pytest.approx(SCREEN.pose(5).apply(2 * label_m))
    assert points_m[Desk("to the right of the screen", 2.0)] == pytest.approx([2 * (0.54 - 0.1), 2 * (0.05 - 0.15), 0])
