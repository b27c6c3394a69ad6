"""Sunglasses, a patch and a wink, painted on the sample's video and followed to `track`'s tables."""

from itertools import islice

import cv2
import numpy as np
import pytest
from recorded_clip import FRAMES, OPTIONS, command, rows
from staged_sample import TRUTH

from ambient_gaze import sample
from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.pictures import open_pictures

RIGHT_MM, LEFT_MM = -32, 32  # each eye's place across the head
START = 24  # the first painted frame, after two clicks


def oval_m(left_mm, up_mm, half_width_mm, half_height_mm, ahead_mm=12):
    angles = np.linspace(0, 2 * np.pi, 24)
    across, up = left_mm + half_width_mm * np.cos(angles), up_mm + half_height_mm * np.sin(angles)
    return np.column_stack([np.full(24, ahead_mm), across, up]) / 1000


def fill(image, outline_px, colour):
    return cv2.fillConvexPoly(image, np.int32(16 * outline_px), colour, cv2.LINE_AA, 4)


def sunglasses(image, project):
    for side_mm in (RIGHT_MM, LEFT_MM):
        fill(image, project(oval_m(side_mm, -2, 27, 21, ahead_mm=22)), (25, 22, 20))


def patch(image, project):
    fill(image, project(oval_m(RIGHT_MM, 0, 24, 19, ahead_mm=16)), (215, 220, 225))


def wink(image, project):
    cheek = fill(np.zeros(image.shape[:2], np.uint8), project(oval_m(LEFT_MM, -20, 4, 2)), 255)
    skin = 0.85 * image[cheek > 0].mean(0)
    fill(image, project(oval_m(LEFT_MM, 0, 18, 9)), skin.tolist())
    fill(image, project(oval_m(LEFT_MM, -4, 14, 0.4)), (skin / 4).tolist())


@pytest.fixture
def tracked(frames, tmp_path):
    """The rows of the painted frames, and the events that begin in them."""

    def run(paint, *options):
        (folder := tmp_path / "frames").mkdir()
        camera = read_camera(sample.CAMERA_INFO)
        for index, picture in enumerate(islice(open_pictures(sample.VIDEO), FRAMES)):
            image, head = picture.image.copy(), frames[index][0].head
            if index >= START:
                paint(image, lambda points_m, head=head: camera.project(head.apply(points_m)))
            cv2.imwrite(str(folder / f"{index}.bmp"), image)
        command("track", folder, "--out", tmp_path / "out.csv", "--events", tmp_path / "events.csv", *OPTIONS, *options)
        events = [row for row in rows(tmp_path / "events.csv") if float(row["start_s"]) >= START / 30]
        return rows(tmp_path / "out.csv")[START:], events

    return run


def points_px(table):
    return np.array([[float(row["gaze_x"]), float(row["gaze_y"])] for row in table])


def test_sunglasses_leave_the_head_and_give_no_blink_no_gaze_and_no_event(tracked, caplog):
    caplog.set_level("INFO", "ambient_gaze")
    table, events = tracked(sunglasses)
    assert {(row["blink"], row["gaze_dx"]) for row in table} == {("0", "")}
    assert {row["eye_state"] for row in table if row["face"] == "1"} == {"hidden"}
    assert np.mean([row["face"] == "1" for row in table]) > 0.8
    assert not events
    assert "2 learned, 3 with hidden eyes" in caplog.text


@pytest.mark.parametrize("paint", [patch, wink])
def test_one_covered_or_shut_eye_is_no_blink_and_the_other_gives_the_gaze(tracked, table, paint):
    painted, events = tracked(paint)
    plain = rows(table)[START:]
    assert {row["eye_state"] for row, usual in zip(painted, plain, strict=True) if usual["blink"] == "0"} == {"open"}
    assert "fixation" in {event["kind"] for event in events}
    assert np.corrcoef(points_px(painted)[:, 0], points_px(plain)[:, 0])[0, 1] > 0.9
    for truth in TRUTH[(TRUTH["frame"] >= START) & (TRUTH["frame"] < FRAMES)]:
        row = painted[int(truth["frame"]) - START]
        miss_px = points_px([row])[0] - (truth["gaze_x"], truth["gaze_y"])
        covariance_px2 = np.reshape([float(row[f"gaze_cov_{part}"]) for part in ("xx", "xy", "xy", "yy")], (2, 2))
        assert miss_px @ np.linalg.solve(covariance_px2, miss_px) < 9.21, "inside the 99% ellipse"


@pytest.mark.parametrize("method", ["manifold", "synthesis"])
def test_a_method_that_reads_pixels_learns_nothing_during_a_wink(tracked, caplog, method):
    caplog.set_level("INFO", "ambient_gaze")
    tracked(wink, "--method", method)
    assert "2 learned, 3 with hidden eyes" in caplog.text
