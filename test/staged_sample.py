"""The sample's eye crops, a gaze stage to play them into, and a profile learned from them."""

import numpy as np
import pytest

from ambient_gaze import sample
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.screen_file import read_screen
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.stage import GazeStage
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.pipeline import Pipeline

SCREEN = read_screen(sample.SCREEN)


TRUTH = np.genfromtxt(sample.TRUTH, delimiter=",", names=True)


@pytest.fixture(scope="session")
def frames():
    """Each frame's crops, and the labels that come with it."""
    source = SourceSettings(camera_info=str(sample.CAMERA_INFO), screen=str(sample.SCREEN), labels=str(sample.LABELS))
    pipeline = Pipeline()
    return [(pipeline.process(moment.frame).eyes, moment.labels) for moment in Recording(sample.VIDEO, source)]


def stage_for(profile="", screen=SCREEN, live=False, **settings):
    return GazeStage(GazeSettings(profile=str(profile), **settings), screen, live)


def play(stage, frames):
    results = []
    for eyes, labels in frames:
        results.append(stage.process(eyes))
        for label in labels:
            stage.learn(label)
    return results


def errors_deg(results):
    points_px = np.array([results[int(frame)].gaze.point_px for frame in TRUTH["frame"]])
    misses_m = (points_px - np.c_[TRUTH["gaze_x"], TRUTH["gaze_y"]]) * SCREEN.pixel_m
    return np.degrees(np.linalg.norm(misses_m, axis=1) / TRUTH["distance_m"])


@pytest.fixture(scope="session")
def learned(frames, tmp_path_factory):
    stage = stage_for(path := tmp_path_factory.mktemp("learned") / "me.npz")
    stage.note_camera(Camera.typical(640, 480))
    results = play(stage, frames)
    stage.finish()
    return path.read_bytes(), results


@pytest.fixture
def profile(learned, tmp_path):
    (tmp_path / "me.npz").write_bytes(learned[0])
    return tmp_path / "me.npz"
