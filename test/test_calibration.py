"""The calibration routine, followed by a made-up person, and the check of placement and light."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ambient_gaze import sample
from ambient_gaze.desktop.calibration.pages import draw_page
from ambient_gaze.desktop.calibration.placement import check_placement
from ambient_gaze.desktop.calibration.routine import Routine
from ambient_gaze.desktop.calibration.settings import CalibrationSettings, check_method
from ambient_gaze.desktop.calibration.steps import HeadTurns, Sight
from ambient_gaze.errors import InputError
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker

SCREEN = Screen(1920, 1080, 0.48, 0.27, camera_tilt_deg=12)
FRAME_NS = 50_000_000


class Person:
    """Does as the window says. The estimate of their gaze lags by 0.2 s and is off by `bias_px`."""

    def __init__(self, mode, screen=SCREEN, bias_px=(0, 0)):
        self.routine = Routine(CalibrationSettings(mode=mode, dot_time_s=1.0, game_targets=20), screen, seed=1)
        self.screen, self.pose, self.bias_px = screen, screen.pose(), np.array(bias_px)
        eyes_m = self.pose.apply(np.array([screen.width_m / 2, screen.height_m / 2, -0.6]))
        self.head = Pose(FACING_CAMERA, eyes_m)
        self.labels, self.heads, self.frame, self._looks_px = [], [], 0, [screen.size_px / 2] * 5

    def toward(self, point_px):
        return unit(self.pose.apply(self.screen.to_metres(point_px)) - self.head.position_m)

    def live(self, **changes):
        routine, step = self.routine, self.routine.step
        prompt = step.prompt()
        if prompt.dot_px is not None:
            self._looks_px.append(prompt.dot_px)
        if isinstance(step, HeadTurns):
            turn = 0.2 * np.cross(self.toward(prompt.dot_px), self.toward(prompt.ring_px))
            self.head = replace(self.head, rotation=Rotation.from_rotvec(turn).as_matrix() @ self.head.rotation)
        self.frame += 1
        point_px = self._looks_px[-5] + self.bias_px
        gaze = Gaze(0, self.head.position_m, self.toward(point_px), np.zeros((3, 3)), point_px, np.eye(2))
        self._keep(routine.see(replace(Sight(self.frame * FRAME_NS, self.pose, self.head, gaze), **changes)))
        if prompt.title:
            routine.proceed()
        elif prompt.dot_px is None:
            self._keep(routine.click(prompt.ring_px + 50))  # a miss
            self._keep(routine.click(prompt.ring_px + 5))
        if routine.wants_saving:
            routine.note_saving(True, "saved")

    def finish(self, **changes):
        while self.routine.step:
            assert self.frame < 3000
            self.live(**changes)
        return self

    def _keep(self, label):
        if label:
            self.labels.append(label)
            self.heads.append(self.head)


@pytest.mark.parametrize(
    ("mode", "kinds"), [("quick", ["dot"] * 17), ("lu", ["dot"] * 33 + ["reference"] * 4), ("game", ["click"] * 20)]
)
def test_each_mode_teaches_its_labels_and_is_tested_on_other_points(mode, kinds):
    person = Person(mode).finish()
    assert [label.kind for label in person.labels] == kinds
    taught_px = np.array([label.point for label in person.labels])
    assert len(np.unique(taught_px, axis=0)) == len(kinds)
    assert (np.ptp(taught_px, axis=0) > 0.7 * SCREEN.size_px).all()
    tested_px = np.array([miss.target_px for miss in person.routine.validation.misses])
    assert len(tested_px) == 9 and np.linalg.norm(tested_px[:, None] - taught_px, axis=2).min() > 20
    assert person.routine.saved and person.routine.accuracy() == pytest.approx((0, 0), abs=1e-3)


@pytest.mark.parametrize("screen", [SCREEN, Screen(1366, 768, 0.29, 0.165, (0.145, 0.18, 0.0), -25)])
def test_the_head_turns_keep_the_eyes_as_they_were_for_the_centre_dot(screen):
    person = Person("lu", screen).finish()
    assert person.labels[32].point == pytest.approx(screen.size_px / 2)
    pairs = list(zip(person.labels, person.heads, strict=True))[32:]
    centre, *turned = (person.toward(label.point) @ head.rotation for label, head in pairs)
    assert np.degrees(np.arccos(np.array(turned) @ centre)).max() < 0.5
    moves_px = np.array([label.point - screen.size_px / 2 for label in person.labels[33:]])
    assert np.round(unit(moves_px)).tolist() == [[0, -1], [0, 1], [-1, 0], [1, 0]]


def test_the_accuracy_shown_is_the_true_error():
    degrees, pixels = Person("quick", bias_px=(60, 80)).finish().routine.accuracy()
    assert pixels == pytest.approx(100)
    assert 0.88 < degrees / np.degrees(np.arctan(0.025 / 0.6)) < 1  # a pixel looks smaller away from the centre


def test_with_no_estimate_there_is_no_accuracy():
    routine = Person("game").finish(gaze=None).routine
    assert routine.accuracy() is None and "too little was learned" in routine.summary()
    assert draw_page(routine, (640, 360), None, []).any()


@pytest.mark.parametrize("mode", ["quick", "game"])
def test_nothing_starts_or_is_taught_without_a_face(mode):
    person = Person(mode)
    person.live(head=None)
    assert person.routine.step is person.routine.placing
    person.live()
    person.live()
    for _ in range(60):
        person.live(head=None)
    assert not person.labels


@pytest.mark.parametrize("mode", ["quick", "game"])
def test_nothing_is_taught_while_the_eyes_are_hidden(mode):
    person = Person(mode)
    for _ in range(60):
        person.live(eye_state=EyeState.HIDDEN)
    assert not person.labels
    assert person.finish().labels


def test_a_dot_waits_for_a_blink_to_end_and_is_not_hurried_by_a_stalled_camera():
    person = Person("quick")
    for _ in range(15):
        person.live()
    for _ in range(30):
        person.live(eye_state=EyeState.BLINKING)
    person.frame += 1000
    person.live()
    assert not person.labels


@pytest.mark.parametrize(("method", "mode"), [("synthesis", "quick"), ("synthesis", "game"), ("saliency_gp", "lu")])
def test_a_method_that_a_mode_cannot_teach_is_refused(method, mode):
    with pytest.raises(InputError, match=method):
        check_method(method, mode)


@pytest.fixture(scope="module")
def seen():
    frame = Frame(0, cv2.VideoCapture(str(sample.VIDEO)).read()[1], Camera.typical(640, 480))
    return frame, HeadTracker(HeadSettings()).track(frame).pose


def faults(frame, head):
    return " ".join(check.remark for check in check_placement(frame, head) if not check.good)


def test_a_well_lit_face_passes_in_colour_and_in_grey(seen):
    frame, head = seen
    assert faults(frame, head) == ""
    assert faults(replace(frame, image=cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)), head) == ""
    assert "Not found" in faults(frame, None)


@pytest.mark.parametrize(
    ("left", "right", "advice"), [(0.2, 0.2, "Too dark"), (12, 12, "Too bright"), (0.25, 1, "shadow")]
)
def test_poor_light_is_named(seen, left, right, advice):
    frame, head = seen
    gain = np.where(np.arange(640) < frame.camera.project(head.position_m)[0], left, right)[:, None]
    assert advice in faults(replace(frame, image=np.clip(frame.image * gain, 0, 255).astype(np.uint8)), head)


@pytest.mark.parametrize(
    ("position_m", "advice"),
    [
        ((0, 0, 1.3), "closer"),
        ((0, 0, 0.2), "Lean back"),
        ((-0.25, 0, 0.6), "your left"),
        ((0, 0.2, 0.6), "camera down"),
    ],
)
def test_a_poor_position_is_named(seen, position_m, advice):
    assert advice in faults(seen[0], Pose(FACING_CAMERA, np.array(position_m, float)))


@pytest.mark.parametrize(("number", "is_saved"), [(0, True), (1, False)])
def test_only_the_owners_calibration_counts_as_saved(number, is_saved):
    routine = Person("game").finish(person=number).routine
    assert routine.saved == is_saved
    assert ("someone else's" in routine.save_message) != is_saved
