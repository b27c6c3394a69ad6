"""Profiles as releases wrote them, from the sample's first eight seconds. Add files here; never rewrite one."""

from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from ambient_gaze import sample
from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.pipeline import Pipeline, PipelineSettings

PROFILES = Path(__file__).parent / "data" / "profiles"


@pytest.mark.parametrize(("name", "method", "most_px"), [("format-1", "fused", 45), ("format-1", "manifold", 150)])
def test_a_stored_profile_still_knows_its_owner_and_their_gaze(name, method, most_px):
    recording = Recording(sample.VIDEO, SourceSettings(camera_info=str(sample.CAMERA_INFO), screen=str(sample.SCREEN)))
    settings = PipelineSettings(method=method, profile=str(PROFILES / f"{name}-{method}.npz"), freeze=True)
    pipeline, truth = Pipeline(settings, recording.screen), np.genfromtxt(sample.TRUTH, delimiter=",", names=True)[:12]
    results = [pipeline.process(moment.frame) for moment in islice(recording, 144)]
    assert {result.head.person for result in results} == {OWNER}
    points_px = np.array([results[int(frame)].gaze.point_px for frame in truth["frame"]])
    assert np.median(np.linalg.norm(points_px - np.c_[truth["gaze_x"], truth["gaze_y"]], axis=1)) < most_px
