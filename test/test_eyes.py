"""The eye network on the sample's crops, and the blink detector on made-up readings."""

from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
import pytest
from staged_sample import TRUTH

from ambient_gaze.eyes.blinks import BlinkDetector, EyeState
from ambient_gaze.eyes.crop import EYE_WIDTH_PX, levelled
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.eyes.reading import Reading

OPEN, BLINKING, HIDDEN = EyeState


@pytest.fixture(scope="module")
def open_eyes(frames):
    return [frames[int(frame)][0] for frame in TRUTH["frame"][::3]]


def changed(eyes, change, sides=(0, 1)):
    crops = np.hsplit(eyes.image.astype(np.float32), 2)
    return replace(eyes, image=np.hstack([levelled(change(crops[s]) if s in sides else crops[s]) for s in (0, 1)]))


def patched(crop):
    return cv2.ellipse(crop.copy(), (32, 25), (29, 19), 0, 0, 360, 30, -1)


@pytest.mark.parametrize("side", [0, 1])
def test_a_covered_eye_is_left_out_and_the_other_is_read(open_eyes, side):
    read = EyeNetwork().read
    readings = [read(changed(eyes, patched, [side])) for eyes in open_eyes]
    assert {tuple(reading.is_read) for reading in readings} == {(side == 1, side == 0)}
    assert max(reading.closure for reading in readings) < 0.15
    # One eye alone is off by an angle of its own, which the stated doubt must cover.
    moved_rad = np.array(
        [each.angles_rad - read(each_eyes).angles_rad for each, each_eyes in zip(readings, open_eyes, strict=True)]
    )
    doubt_rad = np.array([np.hypot(each.deviation_rad, np.linalg.norm(each.basis_rad, axis=1)) for each in readings])
    assert np.degrees(moved_rad.std(0)).max() < 2.5
    assert (np.abs(moved_rad) < 2.45 * doubt_rad).all()


def test_the_network_doubts_eyes_under_glare(open_eyes):
    eyes, network = open_eyes[0], EyeNetwork()
    glaring = changed(eyes, lambda crop: cv2.circle(crop, (32, 22), 9, 250, -1))
    assert (network.read(glaring).deviation_rad > 2 * network.read(eyes).deviation_rad).all()


@pytest.mark.parametrize("brighter_side", [-1, 1])
def test_light_from_one_side_hardly_turns_the_gaze(open_eyes, brighter_side):
    falling_off = np.exp(np.linspace(-0.35, 0.35, EYE_WIDTH_PX, dtype=np.float32) * brighter_side)
    read = EyeNetwork().read
    moved_rad = [
        read(changed(eyes, lambda crop: crop * falling_off)).angles_rad - read(eyes).angles_rad for eyes in open_eyes
    ]
    assert np.degrees(np.abs(moved_rad).mean()) < 0.7


def states_of(eyes, *stretches):
    """Each stretch is (seconds, closure, whether the eyes can be read), and may add other crops. Runs are merged."""
    detector, states = BlinkDetector(), []
    for seconds, closure, is_read, *image in stretches:
        for _ in range(round(30 * seconds)):
            seen = replace(eyes, stamp_ns=len(states) * 10**9 // 30, image=image[0] if image else eyes.image)
            states.append(detector.update(Reading(seen, None, None, closure, is_read=np.full(2, is_read))))
    return [state for state, _ in groupby(states)]


@pytest.mark.parametrize(
    ("stretches", "states"),
    [
        ([(0.1, 0.4, True), (0.1, 1.0, False), (0.1, 0.2, True), (1, 0.0, True)], [BLINKING, OPEN]),
        ([(0.15, 0.3, True), (1, 0.0, True)], [BLINKING, OPEN]),
        ([(10, 0.3, True)], [BLINKING, OPEN]),
        ([(10, 0.9, False)], [BLINKING]),
        ([(2, 0.0, False), (1, 0.0, True)], [HIDDEN, OPEN]),
        ([(2, 0.0, False), (0.1, 0.0, True), (2, 0.5, False)], [HIDDEN]),
    ],
    ids=["a blink", "half a blink", "a long smile", "a nap", "a hand", "a glimpse through sunglasses"],
)
def test_what_follows_open_eyes(open_eyes, stretches, states):
    assert states_of(open_eyes[0], (1, 0.0, True), *stretches) == [OPEN, *states]


def test_narrow_eyes_are_open_from_the_first_frame_and_their_blinks_count(open_eyes):
    narrow = (1, 0.3, True)
    assert states_of(open_eyes[0], narrow, (0.2, 0.55, True), narrow) == [OPEN, BLINKING, OPEN]


def test_eyes_that_were_not_seen_open_do_not_blink(open_eyes):
    eyes = open_eyes[0]
    assert states_of(eyes, (0.2, 1.0, False), (1, 0.0, True)) == [HIDDEN, OPEN]
    assert states_of(eyes, (1, 0.0, True), (0.2, 1.0, False, eyes.image[::-1].copy())) == [OPEN, HIDDEN]
