"""Every way in runs the same chain."""

import cv2
import numpy as np
import pytest
from head_scenes import MOVING, images, other_person
from recorded_clip import command, rows

from ambient_gaze.evaluation import evaluate, track

CUT = 20  # the first frame of the second person
ROOM = "room: {shape: box, centre_m: [0, 0, -0.1], size_m: [20, 20, 0.1]}"  # both always look at it


@pytest.fixture(scope="module")
def two_in_turn(tmp_path_factory):
    """A folder of frames in which one person takes another's place, and the options that go with it."""
    folder = tmp_path_factory.mktemp("two_in_turn")
    (folder / "frames").mkdir()
    for index, image in enumerate(images()[:CUT] + other_person()[90:115]):
        cv2.imwrite(str(folder / "frames" / f"{index}.bmp"), image)
    (folder / "regions.yaml").write_text(ROOM)
    return folder / "frames", {"regions": str(folder / "regions.yaml"), "camera_info": str(MOVING / "camera.yaml")}


def test_offline_a_visit_ends_when_the_person_changes(two_in_turn, tmp_path):
    frames, options = two_in_turn
    files = "--regions", options["regions"], "--camera-info", options["camera_info"]
    command("track", frames, "--out", tmp_path / "frames.csv", "--events", tmp_path / "events.csv", *files)
    (run,) = evaluate(frames, **options).runs
    for events in (rows(tmp_path / "events.csv"), run.events):
        first, second = (event for event in events if event["kind"] == "leave")
        assert float(first["end_s"]) < CUT / 30 <= float(second["start_s"]) + 1e-3
    dwell_s = track(frames, **options)["dwell_s"]
    assert 0 < dwell_s[-1] < (len(dwell_s) - CUT) / 30
    np.testing.assert_array_equal(dwell_s, run.frames["dwell_s"])
