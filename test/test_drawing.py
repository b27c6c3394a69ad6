"""Overlays are drawn where the numbers say."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ambient_gaze.drawing import pen
from ambient_gaze.drawing.overlays import annotate, draw_gaze_point, ellipse_95
from ambient_gaze.drawing.view import View, draw_full_view, draw_view
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from ambient_gaze.geometry.screen import Screen

SCREEN = Screen(1920, 1080, 0.48, 0.27)
HEAD = Pose(FACING_CAMERA, np.array([0.0, 0.0, 0.6]))
COVARIANCE = np.array([[9000.0, 4000.0], [4000.0, 5000.0]])


def gaze_at(point_px, direction=(0.0, 0.0, -1.0)):
    return Gaze(0, HEAD.position_m, unit(np.array(direction)), np.eye(3) * 1e-3, np.array(point_px, float), COVARIANCE)


def test_the_ellipse_holds_95_percent():
    outline = ellipse_95(np.zeros(2), COVARIANCE).astype(np.float32)
    points = np.random.default_rng(0).multivariate_normal([0, 0], COVARIANCE, 5000)
    inside = [cv2.pointPolygonTest(outline, point, False) > 0 for point in points]
    assert np.mean(inside) == pytest.approx(0.95, abs=0.01)


def test_the_gaze_point_is_scaled_to_the_picture():
    picture = pen.blank(480, 270, (0, 0, 0))
    draw_gaze_point(picture, SCREEN, gaze_at((1400, 400)))
    assert np.argwhere(picture.any(2)).mean(0) == pytest.approx([100, 350], abs=1)


def test_the_rays_point_where_the_person_looks_and_leave_the_frame_alone():
    frame = Frame(0, np.zeros((480, 640), np.uint8), Camera.typical(640, 480))
    rays = annotate(frame, HEAD, gaze_at((0, 0), (0.6, -0.4, -1.0))) != annotate(frame, HEAD, None)
    row, column = np.argwhere(rays.any(2)).mean(0)
    assert column > 350 and row < 220 and not frame.image.any()


@pytest.mark.parametrize("draw", [draw_view, draw_full_view])
def test_trouble_with_the_labels_is_written_in_red_and_stays_inside_the_window(draw):
    plain, troubled = (draw(View(screen=SCREEN, trouble=words), (1120, 540)) for words in ("", "labels are lost " * 20))
    columns = np.flatnonzero((troubled == pen.BAD).all(2).any(0))
    assert not (plain == pen.BAD).all(2).any()
    assert len(columns) > 100 and columns.max() < 1110


@pytest.mark.parametrize("draw", [draw_view, draw_full_view])
@pytest.mark.parametrize("size_px", [(101, 101), (120, 900), (1500, 110)])
@pytest.mark.parametrize("point_px", [(-1e12, 5), (np.nan, np.inf)])
def test_any_window_shape_and_any_gaze_can_be_drawn(draw, size_px, point_px):
    view = View(pen.blank(1280, 720, pen.GOOD), SCREEN, gaze_at(point_px), status="No face", hint="hint " * 60)
    picture = draw(replace(view, trouble="trouble " * 40, found="found " * 40), size_px)
    assert picture.shape == (*size_px[::-1], 3) and (picture == pen.GOOD).all(2).any()
