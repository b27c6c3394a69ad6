"""The skin around an eye at rest: its shape, its colour and the light on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from tools.eye_network.painted.brush import OUTWARD, PIXEL_MM, UP, Dice, bell, mix, step

DIM_SHARE = 0.25  # a ceiling light leaves the eyes in the shadow of the brows


@dataclass(frozen=True, eq=False)
class Face:
    is_flat: bool  # shallow sockets, a low bridge and little or no fold above the lid
    ahead: Array  # a map of how far the skin stands before the eyeball's centre
    skin: Array  # (2, ...): for each side, a map of the lit skin
    light: Array  # (2, ...): for each side, a map of the light that reaches the eye
    key: list[float]  # the direction of the main light: right, up, ahead
    room: float  # the light from all around, where the main one is 1
    haze: float  # stray light in the camera's lens, which lifts the shadows


def random_face(dice: Dice) -> Face:
    is_flat = dice.chance(0.35)
    ahead = _shape(dice, is_flat)
    bag = UP + dice.between(8, 13) - dice.between(0.01, 0.035) * (OUTWARD - dice.between(0, 5)) ** 2
    groove = dice.sometimes(0.6, 0, 0.7) * bell(bag, dice.between(1, 2.5)) * bell(OUTWARD + 3, 14)
    slope_up, slope_out = np.gradient(ahead - groove + dice.between(0, 0.06) * dice.blotches(50, 20), PIXEL_MM)
    normal_length = np.sqrt(1 + slope_out**2 + slope_up**2)
    colour, hairiness = _colour(dice)

    is_dim = dice.chance(DIM_SHARE)
    key = np.array([dice.about(0, 0.5), dice.about(1.3 if is_dim else 0.45, 0.55), dice.between(0.3, 1)])
    right, up, forward = (key / np.linalg.norm(key)).tolist()
    room, gloss = dice.times(0.05, 0.5) if is_dim else dice.times(0.2, 2), dice.sometimes(0.6, 0, 0.6)
    hollowness = np.maximum(cv2.blur(ahead, (31, 31)) - ahead, -0.5)
    from_room = room * np.exp(-dice.between(0, 0.3) * hollowness)
    skin, light = [], []
    for out in (-right, right):
        lit = _unshadowed(ahead, out, up, forward)
        towards_key = (forward - slope_out * out - slope_up * up) / normal_length
        towards_highlight = (towards_key + 1 / normal_length) / (2 + 2 * forward) ** 0.5
        shine = gloss * (1 - hairiness) * np.maximum(towards_highlight, 0.1) ** 24
        skin.append(colour * (lit * np.maximum(towards_key, 0) + from_room) + lit * shine)
        light.append(cv2.blur(lit * forward + from_room, (15, 15)))
    haze = room * (dice.times(0.05, 0.6) if is_dim else dice.times(0.003, 0.1))
    return Face(is_flat, ahead, np.float32(skin), np.float32(light), [right, up, forward], room, haze)


def _shape(dice: Dice, is_flat: bool) -> Array:
    level = dice.about(9.5 if is_flat else 7.5, 1)
    brow = dice.between(1, 5 if is_flat else 10) * step(dice.between(3, 7), dice.between(13, 19), UP)
    cheek = dice.between(1, 5) * step(-7, -22, UP)
    nose = dice.between(5, 11 if is_flat else 18) * step(-14, -33, OUTWARD) * (1 - 0.015 * UP)
    temple = -dice.between(0.015, 0.03) * np.maximum(OUTWARD, 0) ** 2
    lids = dice.about(14, 0.4) - OUTWARD**2 / dice.between(22, 28) - UP**2 / dice.between(22, 30)
    return np.logaddexp(level + brow + cheek + nose + temple, lids) + 0.3 * dice.blotches(8, 10)


def _colour(dice: Dice) -> tuple[Array, Array]:
    """Maps of the skin's lightness, and of how much of it hair covers."""
    scales = ((0.12, 8, 10), (0.06, 30, 36), (0.06, 90, 90))
    skin = np.exp(sum(dice.between(0, most) * dice.blotches(rows, columns) for most, rows, columns in scales))
    socket = bell(OUTWARD - dice.about(-2, 4), dice.between(13, 22)) * bell(UP - dice.about(1, 2), dice.between(7, 14))
    skin *= 1 - dice.between(-0.1, 0.6) * socket

    arch = dice.between(0, 0.02) * (OUTWARD - dice.between(0, 10)) ** 2
    brow_height = dice.about(18, 3) + dice.about(0.04, 0.06) * OUTWARD - arch
    off_brow = abs(UP - brow_height) / dice.between(2, 5.5) + 0.18 * dice.blotches(70, 45)
    brow_ends = step(-24, dice.between(-19, -12), OUTWARD) * step(30, 15, OUTWARD)
    brow = dice.between(0.3, 1) * step(1.4, 0.4, off_brow) * brow_ends
    fringe = dice.sometimes(0.12, 0.5, 1) * step(-4, 6, UP - dice.between(4, 20) + 5 * dice.blotches(3, 50))
    hairiness = np.maximum(brow, fringe)
    hair = dice.times(0.03, 0.3) if dice.chance(0.8) else dice.times(0.3, 0.8)
    return mix(skin, hair, hairiness), hairiness


def _unshadowed(ahead: Array, out: float, up: float, forward: float) -> Array:
    """Looks a few steps along the light for skin that stands in its way."""
    in_the_way = [
        np.roll(ahead, (-int(cells * up), -int(cells * out)), (0, 1)) - cells * PIXEL_MM * forward
        for cells in (8, 16, 28)
    ]
    return cv2.blur(step(1.5, -1.5, np.max(in_the_way, 0) - ahead), (7, 7))
