"""The head tracker on rendered people whose poses are known."""

import threading

import cv2
import numpy as np
import pytest
from head_scenes import CAMERA, EMPTY, MOVING, images, moved, other_person, people, play
from scipy.spatial.transform import Rotation

from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.errors import InputError, ProfileError
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.head import bundle
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker

TRUTH = np.loadtxt(MOVING / "truth.csv", delimiter=",", skiprows=1)[:, 1:]
METHODS = ["landmarks", "particle"]


def tracker(live=False, **settings):
    return HeadTracker(HeadSettings(**settings), live)


def rotations(heads):
    return Rotation.from_matrix([head.pose.rotation for head in heads])


def positions_m(heads):
    return np.array([head.pose.position_m for head in heads])


@pytest.mark.parametrize(
    ("method", "most_deg", "most_mm"), [("landmarks", 2.0, (1.6, 2.2, 10)), ("particle", 4.5, (3.3, 4.4, 20))]
)
def test_pose_is_right_and_its_covariance_covers_the_error(method, most_deg, most_mm):
    heads = play(tracker(head_method=method), other_person())
    found, true = rotations(heads), Rotation.from_quat(TRUTH[:, 3:])
    neutral, scale = (found.inv() * true).mean(), np.mean(positions_m(heads)[:, 2] / TRUTH[:, 2])
    assert np.degrees(neutral.magnitude()) < 6
    assert scale == pytest.approx(1, abs=0.08)
    assert np.degrees((found * neutral * true.inv()).magnitude()).mean() < most_deg
    assert (np.abs(positions_m(heads) / scale - TRUTH[:, :3]).mean(0) * 1000 < most_mm).all()

    misses = np.c_[positions_m(heads) - TRUTH[:, :3], (found * true.inv()).as_rotvec()]
    squares = np.array(
        [miss @ np.linalg.solve(head.covariance, miss) for miss, head in zip(misses, heads, strict=True)]
    )
    assert np.mean(squares < 12.6) > 0.85  # the 95% point of chi-squared in six dimensions
    assert np.median(squares) > 0.5
    assert np.ptp([head.actions for head in heads], axis=0).max() > 1  # the face's expressions show


def test_a_still_face_in_noise_is_steady():
    rng = np.random.default_rng(0)
    noisy = [cv2.add(images()[0], rng.normal(0, 3, (480, 640, 3)), dtype=cv2.CV_8U) for _ in range(30)]
    heads = play(tracker(), noisy)[15:]
    assert np.diff(CAMERA.project(positions_m(heads)), axis=0).std() < 0.1
    assert np.degrees((rotations(heads[1:]) * rotations(heads[:-1]).inv()).magnitude()).mean() < 0.2


def test_a_sudden_move_is_followed_in_the_same_frame():
    shifts_px = [0] * 20 + [0.5, 2.0, 6.0, 30.0, 30.0]
    heads = play(tracker(), [moved(images()[0], shift) for shift in shifts_px])
    origins_px = CAMERA.project(positions_m(heads))
    landmarks_px = np.array([head.landmarks_px.mean(0) for head in heads])
    assert origins_px[20:, 0] - origins_px[19, 0] == pytest.approx(shifts_px[20:], abs=0.3)
    assert landmarks_px[20:, 0] - landmarks_px[19, 0] == pytest.approx(shifts_px[20:], abs=1)


def test_pupil_distance_sets_the_scale():
    unknown, known = (play(tracker(pupil_distance_mm=mm), images()[:3])[-1] for mm in (0, 69.3))
    assert known.pose.position_m == pytest.approx(unknown.pose.position_m * 1.1)
    assert known.covariance[2, 2] < unknown.covariance[2, 2] / 2
    with pytest.raises(InputError, match="pupil_distance_mm"):
        HeadSettings.checked({"pupil_distance_mm": 6.3})


def test_distortion_is_undone():
    image = moved(images()[0], 170, 90)
    lens = Camera(640, 480, CAMERA.matrix, np.array([-0.3, 0.05, 0, 0, 0]))
    pixels = np.dstack(np.meshgrid(np.arange(0, 640, 1.0), np.arange(0, 480, 1.0)))
    bent = cv2.remap(image, (lens.normalise(pixels) * 600 + (319.5, 239.5)).astype(np.float32), None, cv2.INTER_LINEAR)
    straight, undone, ignored = (
        play(tracker(), [picture] * 2, camera)[-1].pose.position_m
        for picture, camera in ((image, CAMERA), (bent, lens), (bent, CAMERA))
    )
    assert np.linalg.norm(undone - straight) < 0.012 < np.linalg.norm(ignored - straight) / 2


def test_a_near_face_behind_an_unknown_lens_gets_no_turn_that_is_not_there():
    near = [moved(images()[0], -80, -170, scale=1.7)] * 3
    assumed = Camera.typical(640, 480)
    calibrated = Camera(640, 480, assumed.matrix * [[1.001], [1], [1]])
    unsure, sure = (play(tracker(), near, camera)[-1] for camera in (assumed, calibrated))
    assert sure.pose.position_m[2] < 0.42 and abs(sure.pose.position_m[0]) > 0.05
    assert np.degrees((rotations([unsure]) * rotations([sure]).inv()).magnitude()[0]) < 0.2
    assert unsure.covariance[2, 2] > 5 * sure.covariance[2, 2]


@pytest.mark.parametrize("scene", [images, other_person])
@pytest.mark.parametrize("clockwise_deg", [0, 90, 180, 270])
def test_a_turned_camera_gives_the_right_pose_or_none_and_the_turn_that_mends_it(scene, clockwise_deg, caplog):
    pictures = [np.ascontiguousarray(np.rot90(image, clockwise_deg // 90)) for image in scene()[:60:4]]
    following = tracker()
    heads = play(following, pictures, Camera.typical(*pictures[0].shape[1::-1]))
    scalp = {0: (0, -1), 90: (-1, 0), 180: (0, 1), 270: (1, 0)}[clockwise_deg]
    assert all(head.pose.rotation[:2, 2] @ scalp > 0.8 for head in heads if head)
    if clockwise_deg:
        assert f"add {clockwise_deg} to rotation_deg" in following.orientation_advice
    assert caplog.text.count("rotation_deg") == bool(clockwise_deg)


def test_a_camera_that_is_turned_over_in_mid_stream_gives_no_upright_head():
    turned_over = [np.ascontiguousarray(image[::-1, ::-1]) for image in images()[15:45]]
    heads = play(following := tracker(), images()[:15] + turned_over)
    assert all(head is None or head.pose.rotation[1, 2] > 0.8 for head in heads[15:])
    assert "upside down" in following.orientation_advice
    assert all(play(following, images()[45:50], first=45)[2:])
    assert not following.orientation_advice


@pytest.mark.parametrize("method", METHODS)
def test_no_face_is_invented_and_the_face_is_found_again(method):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    nothing = [EMPTY, noise, noise * 0, EMPTY[:1, :1], EMPTY]
    heads = play(tracker(head_method=method), images()[:12] + nothing + images()[30:36])
    assert heads[12:17] == [None] * 5
    assert all(heads[:12] + heads[18:])
    assert people(heads) == [OWNER]


def test_grey_pictures_and_unruly_stamps_are_tracked():
    following = tracker()
    stamps_ns = [10**9, 10**9 + 1, 10**9 + 1, 1_100_000_000, 0, 33_000_000, 10**15]
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in images()[: len(stamps_ns)]]
    heads = [following.track(Frame(stamp_ns, grey, CAMERA)) for stamp_ns, grey in zip(stamps_ns, greys, strict=True)]
    assert [(head.stamp_ns, head.person) for head in heads] == [(stamp_ns, OWNER) for stamp_ns in stamps_ns]
    assert positions_m(heads) == pytest.approx(positions_m(play(tracker(), images()[: len(heads)])), abs=0.012)


@pytest.mark.parametrize("corner_px", [(100, 0), (850, 420)])
def test_a_face_at_two_metres_is_found_at_720p(corner_px):
    camera = Camera(1280, 720, np.array([[930.0, 0, 639.5], [0, 930, 359.5], [0, 0, 1]]))
    far = [moved(image, *corner_px, scale=0.49, size=(1280, 720)) for image in images()[:3]]
    assert positions_m(play(tracker(), far, camera))[:, 2] == pytest.approx(2, abs=0.25)


def test_the_face_is_learned_saved_and_left_alone_when_frozen():
    first, later = tracker(), tracker()
    assert first.state() == {}
    play(first, images()[:30])
    first.finish()
    state = first.state()
    assert np.abs(state["shape"]).max() > 0.1
    later.restore(state)
    later.frozen = True
    assert people(play(later, images()[30:])) == [OWNER]
    np.testing.assert_equal(later.state(), state)
    later.reset()
    assert later.state() == {}
    for damaged in (
        {"shape": state["shape"]},
        state | {"shape": np.zeros(3)},
        state | {"shape": state["shape"] * np.nan},
    ):
        with pytest.raises(ProfileError):
            later.restore(damaged)


def test_live_frames_do_not_wait_for_the_bundle_adjustment(monkeypatch):
    release, adjust = threading.Event(), bundle.adjust
    monkeypatch.setattr(bundle, "adjust", lambda *arguments: release.wait(60) and adjust(*arguments))
    live = tracker(live=True)
    assert all(play(live, images()[:12]))
    assert live.state()["shape_count"] == 0
    release.set()
    live.finish()
    assert live.state()["shape_count"] == 1
