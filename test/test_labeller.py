import numpy as np
import pytest

from ambient_gaze.labels.label import Label
from ambient_gaze.labels.labeller import Labeller

MS = 1_000_000


def click(at_ms, x=100.0, kind="click"):
    return Label(at_ms * MS, kind, np.array([x, 50.0]))


def play(events):
    """Numbers are frames, in ms. Returns the paired labels as (frame in ms, x)."""
    labeller, paired = Labeller(), []
    for event in events:
        paired += labeller.add_label(event) if isinstance(event, Label) else labeller.add_frame(event * MS)
    return sorted((label.stamp_ns // MS, label.point[0]) for label in paired)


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


def test_a_click_made_while_no_eyes_were_seen_is_dropped():
    assert play([1000, click(1500), 2000]) == []


def test_a_label_that_is_no_number_is_dropped_and_a_zero_stamp_means_now():
    assert play([1000, 1040, click(1000, np.nan), click(0)]) == [(1040, 100)]


def test_a_recording_that_loops_teaches_again():
    once = [*range(1000, 4000, 40), click(1200)]
    assert play(once + once) == [(1200, 100)] * 2
