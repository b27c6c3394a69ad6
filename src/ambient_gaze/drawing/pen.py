"""Colours, smooth shapes and text."""

from functools import lru_cache
from importlib.resources import files

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ambient_gaze.arrays import Array

Colour = tuple[int, int, int]  # blue, green, red
Point = Array | tuple[float, float]
BACKGROUND: Colour = (46, 36, 30)
PANEL: Colour = (66, 54, 46)
LINE: Colour = (108, 92, 80)
MUTED: Colour = (186, 170, 158)
TEXT: Colour = (248, 243, 238)
GAZE: Colour = (250, 200, 70)
TARGET: Colour = (80, 190, 255)
GOOD: Colour = (140, 210, 100)
BAD: Colour = (110, 115, 250)

_SHIFT = 4  # OpenCV takes fractions of a pixel as this many extra bits
_FAR_PX = 20_000  # well outside any picture, and well inside OpenCV's integers
_CIRCLE = np.array([np.cos(np.linspace(0, 2 * np.pi, 65)), np.sin(np.linspace(0, 2 * np.pi, 65))]).T


def blank(width_px: int, height_px: int, colour: Colour = BACKGROUND) -> Array:
    image = np.empty((height_px, width_px, 3), np.uint8)
    return cv2.rectangle(image, (0, 0), (width_px, height_px), colour, cv2.FILLED)


def line(image: Array, points_px: Array, colour: Colour, width_px: float = 1, closed: bool = False) -> None:
    if np.isfinite(points_px).all():
        cv2.polylines(image, [_fixed(points_px)], closed, colour, max(1, round(width_px)), cv2.LINE_AA, _SHIFT)


def fill(image: Array, points_px: Array, colour: Colour, opacity: float = 1.0) -> None:
    """A convex polygon."""
    if not np.isfinite(points_px).all():
        return
    size_px = image.shape[1::-1]
    low = np.clip(points_px.min(0) - 2, 0, size_px).astype(int)
    high = np.clip(points_px.max(0) + 3, 0, size_px).astype(int)
    patch = image[low[1] : high[1], low[0] : high[0]]
    if patch.size:
        painted = cv2.fillConvexPoly(patch.copy(), _fixed(points_px - low), colour, cv2.LINE_AA, _SHIFT)
        patch[:] = cv2.addWeighted(painted, opacity, patch, 1 - opacity, 0)


def circle(centre_px: Point, radius_px: Point | float) -> Array:
    """Its outline, for `line` or `fill`; two radii give an upright ellipse."""
    return np.asarray(centre_px) + np.asarray(radius_px) * _CIRCLE


def rectangle(corner_px: Point, size_px: Point) -> Array:
    return np.asarray(corner_px) + np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * np.asarray(size_px)


def disc(image: Array, centre_px: Point, radius_px: float, colour: Colour, opacity: float = 1.0) -> None:
    fill(image, circle(centre_px, radius_px), colour, opacity)


def text(image: Array, words: str, at_px: Point, size_px: float, colour: Colour = TEXT, align: float = 0.0) -> int:
    """Write one line centred in height on `at_px`, and return its width. `align` is 0 left, 0.5 centre, 1 right."""
    mask = _lettering(words[:200], max(6, round(size_px)))
    height_px, width_px = mask.shape
    left, top = round(at_px[0] - align * width_px), round(at_px[1] - height_px / 2)
    patch = image[max(top, 0) : max(top + height_px, 0), max(left, 0) : max(left + width_px, 0)]
    if patch.size:
        ink = np.ascontiguousarray(mask[max(-top, 0) :, max(-left, 0) :][: patch.shape[0], : patch.shape[1]])
        patch[:] = cv2.blendLinear(blank(patch.shape[1], patch.shape[0], colour), patch, ink, 1 - ink)
    return width_px


@lru_cache(maxsize=8)
def wrapped(words: str, size_px: float, width_px: float) -> tuple[str, ...]:
    """The lines in which `text` fits the words into this width."""
    font, lines = _font(max(6, round(size_px))), list[str]()
    for word in words.split():
        if lines and font.getlength(f"{lines[-1]} {word}") <= width_px:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return tuple(lines)


def _fixed(points_px: Array) -> Array:
    return np.rint(np.clip(points_px, -_FAR_PX, _FAR_PX) * (1 << _SHIFT)).astype(np.int32)


@lru_cache(maxsize=16)
def _font(size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf"), size_px)


@lru_cache(maxsize=128)
def _lettering(words: str, size_px: int) -> Array:
    font = _font(size_px)
    mask = Image.new("L", (int(font.getlength(words)) + 2, round(1.4 * size_px)))
    ImageDraw.Draw(mask).text((0, mask.height / 2), words, 255, font, anchor="lm")
    return np.asarray(mask, np.float32) / 255
