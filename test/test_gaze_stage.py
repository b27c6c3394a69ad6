"""The stage around every estimator, on the eye crops of the rendered sample."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from staged_sample import TRUTH, errors_deg, play, stage_for

from ambient_gaze import sample
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.blinks import BlinkDetector, EyeState
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.pipeline import Pipeline, PipelineSettings


def test_it_works_untaught_and_twenty_clicks_bring_it_under_two_degrees(frames, learned):
    assert errors_deg(play(stage_for(), [(eyes, []) for eyes, _ in frames])).mean() < 6
    assert errors_deg(learned[1])[20:].mean() < 1.3


def test_reset_forgets(frames, profile):
    stage = stage_for(profile)
    stage.reset()
    assert stage.labels_learned == 0
    assert stage.process(frames[0][0]).gaze.point_px == pytest.approx(stage_for().process(frames[0][0]).gaze.point_px)


def test_a_label_waits_for_its_frame_and_one_off_the_screen_is_ignored(frames):
    stage, (eyes, (label,)) = stage_for(), frames[10]
    stage.learn(label)
    stage.learn(replace(label, point=np.array([-500.0, 20])))
    play(stage, frames[:10])
    assert stage.labels_learned == 0
    stage.process(eyes)
    assert stage.labels_learned == 1


def test_a_blink_holds_the_gaze_for_a_moment_and_is_never_learned_from(frames):
    stage = stage_for()
    results = play(stage, [(eyes, []) for eyes, _ in frames])
    index = max(range(len(results)), key=lambda index: results[index].closure)
    assert results[index].blink
    assert np.mean([result.blink for result in results]) < 0.1
    stage.learn(Label(frames[index][0].stamp_ns, "click", np.array([500.0, 500])))
    last, shut = frames[-1][0], frames[index][0]
    held = [stage.process(replace(shut, stamp_ns=last.stamp_ns + ms * 10**6)) for ms in (33, 200, 900)]
    stage.learn(Label(last.stamp_ns + 200 * 10**6, "click", np.array([500.0, 500])))
    assert stage.labels_learned == 0
    assert held[0].gaze.point_px == pytest.approx(results[-1].gaze.point_px)
    assert np.trace(held[1].gaze.covariance_px2) > np.trace(held[0].gaze.covariance_px2)
    assert (held[2].gaze, held[2].blink) == (None, True)


def test_hidden_eyes_give_no_gaze_and_no_blink_and_teach_nothing(frames, monkeypatch):
    stage = stage_for()
    play(stage, frames[:12])
    monkeypatch.setattr(BlinkDetector, "update", lambda *_: EyeState.HIDDEN)
    assert {(each.gaze, each.blink, each.eye_state) for each in play(stage, frames[12:36])} == {
        (None, False, EyeState.HIDDEN)
    }
    assert stage.labels_learned == 1
    monkeypatch.undo()
    assert play(stage, frames[36:48])[0].gaze
    assert stage.labels_learned == 2


def test_looking_at_the_bottom_of_the_screen_is_no_blink(learned):
    lowest = TRUTH["frame"][np.argsort(TRUTH["gaze_y"])[-8:]].astype(int)
    assert not any(learned[1][frame].blink for frame in lowest)


def test_a_known_pupil_distance_moves_the_head_and_leaves_the_crops_as_they_were(frames):
    source = SourceSettings(camera_info=str(sample.CAMERA_INFO))
    pipeline = Pipeline(PipelineSettings(pupil_distance_mm=72))
    eyes = [pipeline.process(moment.frame).eyes for moment in islice(Recording(sample.VIDEO, source), 20)][-1]
    assert eyes.head.position_m == pytest.approx(frames[19][0].head.position_m * 72 / 63)
    assert cv2.absdiff(eyes.image, frames[19][0].image).max() <= 1
