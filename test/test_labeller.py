"""Pairing labels with frames by their stamps and their arrivals. These eyes never move, and so tell nothing."""

import numpy as np
import pytest

from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose
from ambient_gaze.labels.clock import WEIGHED_LABELS
from ambient_gaze.labels.fates import Fate
from ambient_gaze.labels.heard import HeardLabel, SeenFrame
from ambient_gaze.labels.labeller import Labeller

HEAD, HOUR_MS = Pose(FACING_CAMERA, np.array([0, 0, 0.6])), 3_600_000
MS = 1_000_000


def click(at_ms, x=100.0, kind="click"):
    return Label(at_ms * MS, kind, np.array([x, 50.0]))


def face(at_ms):
    reading = Reading(Eyes(at_ms * MS, None, HEAD), np.zeros(2), np.ones(2), 0.0)
    return SeenFrame(at_ms * MS, reading, EyeState.OPEN)


def pairings(events):
    """Numbers are frames with a face, in ms. Returns each label's last pairing."""
    labeller, heard = Labeller(), []
    for event in events:
        if not isinstance(event, Label):
            labeller.add_frame(event if isinstance(event, SeenFrame) else face(event))
        elif not labeller.repeats_a_click(event):
            heard.append(HeardLabel(event, np.r_[event.point / 4000, 0]))
            labeller.add_label(heard[-1])
    labeller.finish()
    return [(each.pairing, each.label.point[0]) for each in heard]


def play(events):
    """The labels that have a frame, as (frame in ms, x)."""
    return sorted((pairing.frame.stamp_ns // MS, x) for pairing, x in pairings(events) if pairing.frame)


def session(start_ms, end_ms, *, clock_ms=0):
    """Frames, and after each second's first a click that is stamped by a clock so far ahead."""
    events = []
    for at_ms in range(start_ms, end_ms, 40):
        events += [at_ms, click(at_ms + clock_ms, at_ms % 7000 / 10)] if at_ms % 1000 == 0 else [at_ms]
    return events


def frames_of(events):
    return [pairing.frame and pairing.frame.stamp_ns // MS for pairing, _ in pairings(events)]


@pytest.mark.parametrize("seed", range(10))
def test_a_click_gets_its_own_frame_however_early_or_late_it_comes(seed):
    rng, events = np.random.default_rng(seed), list(range(1000, 6000, 40))
    moments_ms = rng.choice(np.arange(1001, 5900, 4), 12, replace=False)
    for index, at_ms in enumerate(moments_ms):
        events.insert(rng.integers(len(events)), click(int(at_ms), 100.0 * index))
    assert play(events) == sorted((round(at_ms / 40) * 40, 100.0 * index) for index, at_ms in enumerate(moments_ms))


def test_a_double_click_counts_once_but_two_quick_clicks_apart_count_twice():
    frames = list(range(1000, 3000, 40))
    assert play([*frames, click(1200), click(1360, 103)]) == [(1200, 100)]
    assert play([*frames, click(1200), click(1360, 400)]) == [(1200, 100), (1360, 400)]
    assert play([*frames, click(1200), click(2200)]) == [(1200, 100), (2200, 100)]
    assert len(play([*frames, click(1200, kind="dot"), click(1360, kind="dot")])) == 2


def test_no_face_is_told_from_no_frame():
    events = [1000, click(1500), 2000, SeenFrame(2500 * MS), click(2500, 300), 3000]
    assert [pairing.fault for pairing, _ in pairings(events)] == [Fate.NO_FRAME, Fate.NO_FACE]


def test_a_zero_stamp_means_now_unless_the_camera_has_stalled():
    assert play([1000, 1040, click(0), 1080, click(0, 300), 5000]) == [(1040, 100)]


@pytest.mark.parametrize("clock_ms", [HOUR_MS, -15_000, 12_000, 1_700_000_000_000])
def test_a_clock_that_is_far_out_is_found_from_the_arrivals_and_loses_no_label(clock_ms):
    assert frames_of(session(20_000, 60_000, clock_ms=clock_ms)) == list(range(20_000, 60_000, 1000))


@pytest.mark.parametrize("step_ms", [HOUR_MS, -HOUR_MS])
def test_a_camera_clock_that_steps_and_steps_back_loses_no_label(step_ms):
    start_ms = 2 * HOUR_MS
    stepped = session(start_ms + 4000 + step_ms, start_ms + 8000 + step_ms, clock_ms=-step_ms)
    events = session(start_ms, start_ms + 4000) + stepped + session(start_ms + 8000, start_ms + 12_000)
    assert frames_of(events) == [start_ms + 1000 * n + step_ms * (4 <= n < 8) for n in range(12)]


def test_labels_with_senseless_stamps_do_not_hold_on_to_frames():
    labeller, heard = Labeller(), []
    for at_ms in range(1000, 100_000, 100):
        labeller.add_frame(face(at_ms))
        if at_ms % 1000 == 0:
            heard.append(HeardLabel(click(1000 * at_ms), np.zeros(3)))
            labeller.add_label(heard[-1])
    assert {each.pairing.fault for each in heard} == {Fate.NO_FRAME}
    assert sum(bool(each.frames) for each in heard) <= WEIGHED_LABELS


def test_two_senders_may_have_a_clock_each():
    events = []
    for at_ms in range(1000, 9000, 40):
        events += [at_ms, click(at_ms + HOUR_MS * (at_ms % 2000 == 0))] if at_ms % 1000 == 0 else [at_ms]
    assert frames_of(events) == list(range(1000, 9000, 1000))


def test_labels_sent_long_ahead_in_a_batch_are_no_other_clock():
    moments_ms = list(range(30_000, 32_000, 200))
    assert frames_of([1000, *(click(ms, kind="dot") for ms in moments_ms), *range(1040, 33_000, 40)]) == moments_ms


def test_clicks_made_while_the_camera_stalls_are_no_other_clock():
    stalled = [click(at_ms) for at_ms in range(5000, 40_000, 1000)]
    events = [*session(1000, 4500), *stalled, *session(41_000, 43_000)]
    assert frames_of(events) == [1000, 2000, 3000, 4000, *[None] * 35, 41_000, 42_000]


def test_a_recording_that_loops_teaches_again():
    once = [*range(1000, 4000, 40), click(1200)]
    assert play(once + once) == [(1200, 100)] * 2
