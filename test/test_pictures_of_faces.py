"""A face that never changes is a picture: it yields to any other, owns nothing and raises no events."""

import cv2
import numpy as np
import pytest
from head_scenes import CAMERA, EMPTY, PERIOD_NS, images, other_person, people, play, side_by_side

from ambient_gaze import sample
from ambient_gaze.datatypes.head import OWNER, PICTURE
from ambient_gaze.datatypes.label import Label
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker
from ambient_gaze.labels.fates import Fate
from ambient_gaze.pipeline import Pipeline


@pytest.fixture
def tracker():
    return HeadTracker(HeadSettings())


def filmed(scenes):
    """With a sensor's noise, and an exposure that wavers."""
    generator = np.random.default_rng(0)
    noises = generator.normal(0, 3, (7, *EMPTY.shape)).astype(np.float32)
    return [
        cv2.addWeighted(scene, generator.uniform(0.97, 1.03), noises[index % 7], 1, 0, dtype=cv2.CV_8U)
        for index, scene in enumerate(scenes)
    ]


def beside_a_photograph(scenes, photograph=None):
    return filmed(side_by_side(scene, other_person()[100] if photograph is None else photograph) for scene in scenes)


def test_a_photograph_seen_first_yields_and_is_not_the_owner(tracker):
    heads = play(tracker, beside_a_photograph([EMPTY] * 55))
    assert all(heads) and not any(head.is_alive for head in heads)
    assert heads[-1].person == PICTURE and tracker.state() == {}
    heads = play(tracker, beside_a_photograph(images()[:30]), first=55)
    assert all(head.person == OWNER and head.pose.position_m[0] < 0 for head in heads[5:])
    assert heads[-1].is_alive


@pytest.mark.parametrize("is_of_the_owner", [False, True])
def test_a_photograph_gives_the_tracker_back_and_leaves_the_owners_face_as_it_was(tracker, is_of_the_owner):
    photograph = images()[59] if is_of_the_owner else None
    play(tracker, filmed(side_by_side(image, EMPTY) for image in images()[:30]))
    tracker.finish()
    learned = tracker.state()
    away = play(tracker, beside_a_photograph([EMPTY] * 60, photograph), first=200)
    assert away[-1].person == PICTURE
    np.testing.assert_equal(tracker.state(), learned)
    back = play(tracker, beside_a_photograph(images()[30:50], photograph), first=260)
    assert all(head.person == OWNER and head.pose.position_m[0] < 0 for head in back[5:])


def test_a_known_photograph_does_not_step_in_while_the_user_is_lost_for_a_moment(tracker):
    heads = play(tracker, beside_a_photograph([EMPTY] * 55 + images()[:20] + [EMPTY] * 12 + images()[32:45]))
    assert people(heads[60:]) == [OWNER]
    assert all(heads[-8:])


def test_a_frozen_camera_costs_the_owner_nothing(tracker):
    play(tracker, images()[:50])
    frozen = [tracker.track(Frame((50 + 10 * step) * PERIOD_NS, images()[49], CAMERA)) for step in range(25)]
    assert people(frozen) == [OWNER, PICTURE] and tracker.state()
    assert people(play(tracker, images()[50:], first=300)[5:]) == [OWNER]


def test_a_still_is_tracked_but_raises_no_events_and_learns_no_labels():
    pipeline, results = Pipeline(screen=read_screen(sample.SCREEN), attends=True), []
    for index in range(1, 80):
        labels = [Label(index * PERIOD_NS, "click", np.array([900.0, 500.0]))] if index == 70 else []
        results.append(pipeline.process(Frame(index * PERIOD_NS, images()[5], CAMERA), labels))
    assert all(result.head and result.gaze for result in results)
    assert results[-1].head.pose.position_m == pytest.approx(results[10].head.pose.position_m, abs=0.003)
    assert not any(result.attention.events for result in results) and not pipeline.chain.last_events()
    counts = pipeline.chain.stage.label_report().counts
    assert {fate: count for fate, count in counts.items() if count} == {Fate.PICTURE: 1}
