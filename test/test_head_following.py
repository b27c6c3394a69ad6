"""Staying on one person."""

from itertools import islice

import cv2
import numpy as np
import pytest
from head_scenes import EMPTY, images, moved, other_person, people, play, side_by_side

from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.head.detector import FaceDetector
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker


@pytest.fixture
def tracker():
    return HeadTracker(HeadSettings())


def on_left(head):
    return head.pose.position_m[0] < 0


@pytest.mark.parametrize("full_range", [False, True])
def test_the_detector_finds_both_faces_and_their_eyes(tracker, full_range):
    one = play(tracker, images()[:1])[0]
    faces = FaceDetector(HeadSettings(), full_range).detect(side_by_side(images()[0], other_person()[100]))
    left, _ = sorted(faces, key=lambda face: face.centre_px[0])
    eyes_px = one.landmarks_px[[[33, 133], [362, 263]]].mean(1) - (160, 0)
    assert left.eyes_px == pytest.approx(eyes_px, abs=np.ptp(eyes_px[:, 0]) / 6)


def test_a_newcomer_does_not_take_over_until_the_owner_has_gone(tracker):
    owner, other = images(), other_person()[90:]
    scenes = [side_by_side(owner[i] if i < 30 else EMPTY, other[i] if i > 12 else EMPTY) for i in range(55)]
    heads = play(tracker, scenes[:30])
    assert all(head.person == OWNER and on_left(head) for head in heads)
    learned = tracker.state()
    heads = play(tracker, scenes[30:], first=30)
    assert not any(head and head.person == OWNER for head in heads)
    assert all(head.person == 1 and not on_left(head) for head in heads[6:])
    np.testing.assert_equal(tracker.state(), learned)


def test_an_owner_who_was_only_hidden_is_returned_to(tracker):
    scenes = [
        side_by_side(EMPTY if 15 <= i < 30 else images()[i], other_person()[90 + i] if i > 5 else EMPTY)
        for i in range(45)
    ]
    heads = play(tracker, scenes)
    assert people(heads) == [OWNER, 1, OWNER]
    assert all(on_left(head) == (head.person == OWNER) for head in heads if head)


def test_a_cut_to_another_person_and_back(tracker):
    heads = play(tracker, images()[:20] + other_person()[90:110] + images()[40:])
    assert people(heads) == [OWNER, 1, OWNER]
    assert sum(head is None for head in heads) <= 10


@pytest.mark.parametrize("light", [(0.4, 0.4, 0.4, 0), (0.6, 0.9, 1.3, 0)])
@pytest.mark.parametrize("gap", [0, 4])
def test_the_owner_stays_the_owner_in_another_light(tracker, light, gap):
    later = [cv2.multiply(moved(image, 25, 10), light) for image in images()[45:]]
    heads = play(tracker, images()[:15] + [EMPTY] * gap + later)
    assert people(heads) == [OWNER]
    assert all(heads[-12:])


def test_a_hand_passing_over_the_face_makes_no_stranger(tracker):
    scenes = [
        cv2.ellipse(image.copy(), (14 * index - 140, 250), (80, 110), 0, 0, 360, (90, 110, 160), -1)
        for index, image in enumerate(images())
    ]
    heads = play(tracker, scenes)
    assert people(heads) == [OWNER]
    assert heads[32] is None
    assert all(heads[:18] + heads[48:])


@pytest.mark.parametrize("clip", ["changeLighting.wmv", "multi_face.avi"])
def test_real_people_are_kept_through_light_turns_and_company(tracker, shared_data, clip):
    pictures = [picture.image for picture in islice(open_pictures(shared_data / "faces" / clip), 90)]
    heads = play(tracker, pictures, Camera.typical(640, 480))
    assert [head.person for head in heads] == [OWNER] * len(pictures)


def test_a_profile_tells_its_real_owner_from_others_in_a_later_run(tracker, shared_data):
    owner, other = (images(shared_data / name, 60) for name in ("recordings/real-a/video.mp4", "faces/default.wmv"))
    play(tracker, owner[:20])
    state = tracker.state()
    for pictures, expected in (([image // 2 for image in owner[50:]], OWNER), (other[50:], 1)):
        tracker.restore(state)
        assert people(play(tracker, pictures)) == [expected]
