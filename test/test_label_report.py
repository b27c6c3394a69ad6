"""What is said about labels that teach nothing."""

from dataclasses import replace

import numpy as np
import pytest
from staged_sample import SCREEN, play, stage_for

from ambient_gaze.datatypes.label import Label
from ambient_gaze.labels.causes import coordinate_fault
from ambient_gaze.labels.fates import Fate
from ambient_gaze.labels.heard import HeardLabel
from ambient_gaze.labels.tally import Tally

POINTS_PX = np.random.default_rng(0).uniform(0, SCREEN.size_px, (30, 2))


def moved(frames, move):
    return [(eyes, [replace(label, point=move(label.point)) for label in labels]) for eyes, labels in frames]


def upward(point_px):
    return np.array([point_px[0], SCREEN.height_px - point_px[1]])


def tally_of(*runs):
    tally = Tally()
    for fate, count in runs:
        for _ in range(count):
            tally.record(HeardLabel(Label(1, "click", np.array([5.0, 5])), np.zeros(3)), fate)
    return tally


@pytest.mark.parametrize(
    ("points_px", "said"),
    [
        (2 * POINTS_PX, "display scaling, of about 200%"),
        (1.25 * POINTS_PX, "display scaling, of about 125%"),
        (POINTS_PX * [1, -1], "y runs upward"),
        (POINTS_PX - SCREEN.size_px / 2, "origin is in the middle"),
    ],
)
def test_points_off_the_screen_tell_their_coordinates(points_px, said):
    assert said in coordinate_fault(points_px, SCREEN).cause


def test_a_second_monitor_and_a_stray_point_or_two_are_no_fault_of_the_coordinates():
    larger_to_the_right_px = 2 * POINTS_PX + np.array([SCREEN.width_px, 0])
    assert coordinate_fault(np.vstack([POINTS_PX, larger_to_the_right_px]), SCREEN) is None
    assert coordinate_fault(np.vstack([POINTS_PX, [3000, 50], [50, 3000]]), SCREEN) is None


def test_a_few_losses_are_no_trouble_and_a_mended_fault_is_no_longer_one():
    assert tally_of((Fate.BLINK, 3), (Fate.LEARNED, 1)).trouble(SCREEN, "", (), whole_run=True) == ""
    mended = tally_of((Fate.NO_FACE, 50), (Fate.LEARNED, 20))
    assert mended.trouble(SCREEN, "", (), whole_run=False) == ""
    assert mended.trouble(SCREEN, "", (), whole_run=True).startswith("50 of 70 labels taught nothing (50 with no face)")


def test_labels_after_the_last_frame_are_trouble_only_if_there_are_no_others():
    cut_short, other_clock = tally_of((Fate.LEARNED, 5)), Tally()
    cut_short.after_the_end = other_clock.after_the_end = 50
    assert cut_short.trouble(SCREEN, "", (), whole_run=True) == ""
    assert "another clock" in other_clock.trouble(SCREEN, "", (), whole_run=True)


def test_labels_that_have_lately_been_disbelieved_are_trouble_with_the_estimators_causes():
    tally = tally_of((Fate.LEARNED, 100))
    tally.disbelieved = 20
    assert tally.counts() == {Fate.LEARNED: 80, Fate.DISBELIEVED: 20}
    expected = "20 of the last 30 labels taught nothing (20 disbelieved). Likely cause: a mirror"
    assert tally.trouble(SCREEN, "", ["a mirror"], whole_run=True) == expected


def test_good_labels_are_no_trouble_and_scaled_ones_are_named(frames):
    good, scaled = stage_for(), stage_for()
    play(good, frames[:200])
    play(scaled, moved(frames[:200], lambda point: 2 * point))
    assert good.label_report(whole_run=True).trouble == ""
    assert "off the screen). Likely cause: display scaling" in scaled.label_report().trouble


def test_a_method_that_believes_all_keeps_none_of_the_scaled_labels(frames):
    stage = stage_for(method="synthesis")
    play(stage, moved(frames[:200], lambda point: 1.5 * point))
    assert stage.label_report().counts.keys() == {Fate.OFF_SCREEN, Fate.OTHER_COORDINATES}
    assert (stage.labels_learned, len(stage._estimator.state()["kinds"])) == (0, 0)


def test_labels_with_another_origin_leave_it_as_good_as_untaught(frames):
    stage, untaught = stage_for(settling=False), stage_for(settling=False)
    play(stage, moved(frames[:300], lambda point: point - SCREEN.size_px / 2))
    assert stage.process(frames[0][0]).gaze.point_px == pytest.approx(untaught.process(frames[0][0]).gaze.point_px)


def test_labels_that_run_past_the_screen_are_scaled_back(frames):
    stage = stage_for()
    play(stage, moved(frames[:480], lambda point: 1.25 * point))
    assert "1.25 times too large" in stage.label_report().found[0]


def test_a_mistake_that_the_method_undoes_is_a_finding_and_no_trouble(frames):
    stage = stage_for()
    play(stage, moved(frames[:400], upward))
    report = stage.label_report(whole_run=True)
    assert (report.trouble, "y upward" in report.found[0]) == ("", True)
    assert stage.error_deg < 2.5


def test_a_frozen_profile_that_misses_its_labels_says_so(frames, profile):
    stage = stage_for(profile, freeze=True)
    play(stage, moved(frames[:130], upward))
    report = stage.label_report()
    assert report.counts[Fate.COMPARED] >= 8
    assert "far more than its stated uncertainty" in report.trouble


def test_a_label_whose_frame_shows_the_person_before_is_not_learned(frames):
    stage, (_, (label,)) = stage_for(), frames[10]
    play(stage, [(replace(eyes, person=int(index > 11)), []) for index, (eyes, _) in enumerate(frames[:15])])
    stage.learn(label)
    assert stage.label_report().summary == "1 label: 1 from another person"
