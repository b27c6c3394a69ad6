"""The whole picture of `run --view`: the camera, the gaze on the screen, and how much has been learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.drawing import pen
from ambient_gaze.drawing.overlays import draw_gaze_point
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.screen import Screen

VIEW_SIZE_PX = (1120, 540)


@dataclass(frozen=True, eq=False)
class View:
    camera: Array | None = None  # BGR, already annotated
    screen: Screen | None = None
    gaze: Gaze | None = None
    labels_learned: int = 0
    error_deg: float | None = None
    status: str = ""  # what is amiss, such as "No face"
    labels_px: Sequence[Array] = ()  # the latest labels, in screen pixels
    hint: str = ""
    trouble: str = ""  # with the labels, and its likely cause
    found: str = ""  # from the labels, about the clock and the desk


def draw_view(view: View, size_px: tuple[int, int] = VIEW_SIZE_PX) -> Array:
    """The camera beside a small map of the screen."""
    image = pen.blank(*size_px)
    width, height = size_px
    em = min(width / 56, height / 27)
    left, top, room = width * 0.55, 2.2 * em, height - 4.8 * em
    pen.text(image, "Camera", (em, 1.2 * em), 0.75 * em, pen.MUTED)
    _draw_camera(image, view, (em, top), (left - 2 * em, room), em)
    pen.text(image, "Screen", (left, 1.2 * em), 0.75 * em, pen.MUTED)
    aspect = view.screen.size_px if view.screen else np.array([16, 9])
    notes_px = _draw_notes(image, view, (left, top + room), width - left - em, 0.7 * em)
    panel = fitted_patch(image, (left, top), (width - left - em, room - max(6.5 * em, 5 * em + notes_px)), aspect)
    pen.fill(panel, pen.rectangle((0, 0), (width, height)), pen.PANEL)
    if view.screen:
        _draw_screen(panel, view, view.screen)
    else:
        pen.text(panel, "No screen: there is a gaze ray only", _middle(panel), 0.8 * em, pen.MUTED, 0.5)
    _draw_figures(image, view, (left, top + panel.shape[0] + 2.2 * em), (width - left - em) / 3, em)
    pen.text(image, view.hint, (em, height - 1.3 * em), 0.75 * em, pen.MUTED)
    return image


def draw_full_view(view: View, size_px: tuple[int, int]) -> Array:
    """For a window that fills the screen: the gaze point is drawn where it really is."""
    image = pen.blank(*size_px)
    width, height = size_px
    em = min(width / 72, height / 40)
    _draw_camera(image, view, (em, height - 13 * em), (16 * em, 12 * em), em)
    _draw_figures(image, view, (18.5 * em, height - 5.4 * em), 8 * em, em)
    pen.text(image, view.hint, (18.5 * em, height - 1.5 * em), 0.75 * em, pen.MUTED)
    _draw_notes(image, view, (18.5 * em, height - 7.5 * em), width - 19.5 * em, 0.8 * em)
    if view.screen:
        _draw_screen(image, view, view.screen)
    return image


def fitted_patch(image: Array, corner_px: pen.Point, room_px: pen.Point, aspect: pen.Point) -> Array:
    """The largest part of `image` of this aspect that fits the room, to draw on in place."""
    size_px = np.maximum(np.asarray(aspect) * (np.asarray(room_px) / aspect).min(), 1)
    left, top = round(corner_px[0]), round(corner_px[1])
    return image[top : top + round(size_px[1]), left : left + round(size_px[0])]


def paste(image: Array, picture: Array, corner_px: pen.Point, room_px: pen.Point) -> Array:
    patch = fitted_patch(image, corner_px, room_px, (picture.shape[1], picture.shape[0]))
    while picture.shape[1] > 2 * patch.shape[1]:  # halving first is many times faster than one area average
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5)
    patch[:] = cv2.resize(picture, (patch.shape[1], patch.shape[0]))
    return patch


def _draw_camera(image: Array, view: View, corner_px: pen.Point, room_px: pen.Point, em: float) -> None:
    picture = pen.blank(4, 3, pen.PANEL) if view.camera is None else view.camera
    patch = paste(image, picture, corner_px, room_px)
    if view.status:
        height, width = patch.shape[:2]
        pen.fill(patch, pen.rectangle((0, height - 2 * em), (width, 2 * em)), pen.BACKGROUND, 0.75)
        pen.text(patch, view.status, (width / 2, height - em), 0.85 * em, pen.TARGET, 0.5)


def _draw_screen(picture: Array, view: View, screen: Screen) -> None:
    for age, point_px in enumerate(reversed(view.labels_px)):
        at_px = point_px / screen.size_px * picture.shape[1::-1]
        pen.disc(picture, at_px, max(2.5, picture.shape[0] / 200), pen.TARGET, max(0.25, 0.8**age))
    draw_gaze_point(picture, screen, view.gaze)


def _draw_figures(image: Array, view: View, at_px: pen.Point, step_px: float, em: float) -> None:
    spread_deg = None if view.gaze is None else np.degrees(np.sqrt(np.trace(view.gaze.direction_covariance)))
    figures = {
        "labels learned": str(view.labels_learned),
        "recent error": "–" if view.error_deg is None else f"{view.error_deg:.1f}°",
        "uncertainty now": "–" if spread_deg is None else f"±{spread_deg:.1f}°",
    }
    for column, (name, value) in enumerate(figures.items()):
        pen.text(image, value, (at_px[0] + column * step_px, at_px[1]), 1.8 * em)
        pen.text(image, name, (at_px[0] + column * step_px, at_px[1] + 1.8 * em), 0.75 * em, pen.MUTED)


def _draw_notes(image: Array, view: View, bottom_left_px: pen.Point, width_px: float, size_px: float) -> float:
    """They grow upward. Returns their height."""
    notes = (
        (view.found and f"Found: {view.found}.", pen.TEXT),
        (view.trouble and f"Warning: {view.trouble}.", pen.BAD),
    )
    lines = [(line, colour) for note, colour in notes for line in pen.wrapped(note, size_px, width_px)]
    (left, bottom), line_px = bottom_left_px, 1.35 * size_px
    for number, (line, colour) in enumerate(reversed(lines)):
        pen.text(image, line, (left, bottom - (number + 0.5) * line_px), size_px, colour)
    return len(lines) * line_px


def _middle(picture: Array) -> pen.Point:
    return picture.shape[1] / 2, picture.shape[0] / 2
