"""The clock as the eyes tell it, on the eye crops of the rendered sample."""

from dataclasses import replace

import numpy as np
import pytest
from staged_sample import TRUTH, play, stage_for

from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.gaze.showing import Showing
from ambient_gaze.labels.agreement import agreement
from ambient_gaze.labels.clock import Clocks
from ambient_gaze.labels.heard import HeardLabel

S, FRAMES, CLICKS = 10**9, 240, 20
START_NS = 100 * S  # so that no shift makes a stamp negative


def altered(frames, camera_s=lambda frame: 0, delay_frames=0, stamp_s=0.0):
    """The camera's clock is `camera_s` ahead. The labels come so many frames late, and are stamped so much later."""
    result = [
        (replace(eyes, stamp_ns=eyes.stamp_ns + START_NS + round(camera_s(index) * S)), [])
        for index, (eyes, _) in enumerate(frames)
    ]
    for index, (_, labels) in enumerate(frames):
        arrival = min(max(index + delay_frames, 0), len(frames) - 1)
        result[arrival][1].extend(
            replace(each, stamp_ns=each.stamp_ns + START_NS + round(stamp_s * S)) for each in labels
        )
    return result


def taught(frames, **settings):
    stage = stage_for(**settings)
    play(stage, frames)
    stage.finish()
    return stage


def later_points_px(stage, frames):
    """At ten fixations that no test teaches."""
    fixations = [frames[int(frame)][0] for frame in TRUTH["frame"][-10:]]
    return np.array([stage.process(replace(eyes, stamp_ns=n * S)).gaze.point_px for n, eyes in enumerate(fixations, 1)])


@pytest.fixture(scope="module")
def agreeing(frames):
    """How many labels are learned, and what is then estimated, when the clocks agree."""
    stage = taught(altered(frames[:FRAMES]))
    assert stage.label_report().found == stage._estimator.findings().setup
    return stage.labels_learned, later_points_px(stage, frames)


@pytest.mark.parametrize(("camera_s", "said"), [(-0.5, "0.5 s behind"), (0.8, "0.8 s ahead of")])
def test_camera_stamps_that_are_a_little_off_teach_what_right_ones_do(frames, agreeing, camera_s, said):
    stage = taught(altered(frames[:FRAMES], lambda _: camera_s))
    report = stage.label_report(whole_run=True)
    assert (report.found[0], report.trouble) == (f"the camera's clock is {said} the labels' clock", "")
    assert (stage.labels_learned, sum(report.counts.values())) == (agreeing[0], CLICKS)
    assert np.abs(later_points_px(stage, frames) - agreeing[1]).mean() < 5


@pytest.mark.parametrize("delay_frames", [-15, 24], ids=["late images", "late labels"])
def test_a_delay_with_right_stamps_is_no_offset(frames, agreeing, delay_frames):
    stage = taught(altered(frames[:FRAMES], delay_frames=delay_frames))
    assert not any("clock" in finding for finding in stage.label_report().found)
    assert np.abs(later_points_px(stage, frames) - agreeing[1]).mean() < 5


@pytest.mark.parametrize("shift_frames", [-18, 40])
def test_the_saccades_alone_place_a_table_whose_times_are_shifted(frames, agreeing, shift_frames):
    stage = taught(altered(frames[:FRAMES], delay_frames=shift_frames, stamp_s=shift_frames / 30))
    assert "clock" in stage.label_report().found[0]
    assert np.abs(later_points_px(stage, frames) - agreeing[1]).mean() < 25


def test_a_clock_that_steps_by_a_little_is_followed(frames, agreeing):
    stage = taught(altered(frames[:FRAMES], lambda frame: -0.6 * (frame >= 100)))
    assert "0.6 s behind" in stage.label_report().found[0]
    assert np.abs(later_points_px(stage, frames) - agreeing[1]).mean() < 15


def test_labels_learned_from_the_wrong_frames_leave_no_trace_in_a_method_that_believes_all(frames):
    right, early = (taught(altered(frames[:FRAMES], lambda _, s=s: s), method="synthesis") for s in (0, -0.5))
    assert np.array_equal(early._estimator.state()["images"], right._estimator.state()["images"])


def test_random_labels_find_no_clock(frames):
    rng = np.random.default_rng(0)
    scattered = [
        (eyes, [replace(each, point=rng.uniform(0, 1080, 2)) for each in labels]) for eyes, labels in frames[:400]
    ]
    assert not any("clock" in finding for finding in taught(scattered, method="saliency_gp").label_report().found)


def test_agreement_minds_neither_a_bias_nor_a_mirror_nor_a_stray_label():
    rng = np.random.default_rng(0)
    wanted_rad = np.repeat(rng.normal(0, 0.2, (12, 1, 2)), 3, axis=1)
    read_rad = wanted_rad * [-0.8, 0.6] + 0.15 + rng.normal(0, 0.02, wanted_rad.shape)
    read_rad[3, 0], read_rad[:, 1], read_rad[:, 2] = 0.5, np.roll(read_rad[:, 1], 1, axis=0), np.nan
    right, wrong, unseen = agreement(read_rad, wanted_rad)
    assert (right > 15, wrong < 2, unseen) == (True, True, 0)


@pytest.mark.parametrize(
    ("lead_s", "clicks_tell", "maps_behind"), [(3600, False, 0), (-3600, False, 0), (0.5, False, 5), (0.5, True, 0)]
)
def test_the_screens_images_may_be_on_the_other_clock_too(lead_s, clicks_tell, maps_behind):
    """With nothing else to go by, a small lead is taken for a delay of the camera's images."""
    clocks, lead_ns = Clocks(), round(lead_s * S)
    if clicks_tell:
        clocks.hear(HeardLabel(Label(S + lead_ns, "click", np.zeros(2)), np.zeros(3), S)).offset_ns = -lead_ns
    showing = Showing(clocks)
    for number in range(20):
        stamp_ns = 5000 * S + number * S // 10
        showing.add(SaliencyMap(stamp_ns + lead_ns, np.full((1, 1), number)))
        showing.note_frame(stamp_ns, is_set_back=False)
    assert showing.at(stamp_ns).values.item() == 19 - maps_behind
