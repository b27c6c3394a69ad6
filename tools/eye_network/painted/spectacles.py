"""Spectacles: rims, a tint, and what the lenses mirror."""

import numpy as np

from ambient_gaze.arrays import Array
from tools.eye_network.painted.brush import SIDE, Dice, look_up, mix, step
from tools.eye_network.painted.view import LENS_AHEAD_MM, View


def with_spectacles(picture: Array, dice: Dice, view: View, brightness: float) -> Array:
    outward, up = view.on_lens(LENS_AHEAD_MM + dice.between(-4, 4))
    half_width, half_height, centre = dice.between(22, 27), dice.between(12, 21), dice.between(-7, 0)
    squareness = dice.between(2.3, 4.5)
    radii = abs((outward - 2) / half_width) ** squareness + abs((up - centre) / half_height) ** squareness
    outside = (radii ** (1 / squareness) - 1) * half_height

    mirrored = dice.sometimes(0.6, 0, 0.2) + _glare(dice, outward, up) + _screen(dice, outward, up)
    behind = picture * (1 - dice.sometimes(0.15, 0, 0.8)) + brightness * mirrored
    picture = np.where(outside < 0, behind, picture)

    shade = dice.times(0.02, 0.22) if dice.chance(0.6) else dice.times(0.22, 2.2)
    rim = brightness * shade * np.exp(0.4 * look_up(dice.blotches(9, 9), outward, up))
    half_thickness = dice.times(0.3, 2.5) * mix(dice.between(0, 1), 1, np.float32(up > centre))
    return mix(picture, rim, step(0.3, -0.3, abs(outside) - half_thickness))


def _glare(dice: Dice, outward: Array, up: Array) -> Array:
    """Windows and lamps, which slide over the lens as the head moves."""
    room = look_up(dice.blotches(7, 8), outward + dice.each_shot(0, 5), up + dice.each_shot(0, 5))
    return dice.sometimes(0.4, 0.05, 1.1) ** 2 * step(0, dice.between(0.1, 1), room - dice.between(0, 1.2))


def _screen(dice: Dice, outward: Array, up: Array) -> Array:
    """The screen that the person sits at: an upright oblong with something on it."""
    right = SIDE * (outward - dice.about(0, 6)) - dice.each_shot(dice.about(0, 5), 4)
    up = up - dice.each_shot(dice.about(-3, 7), 4)
    half_width = dice.between(4, 16)
    inside = step(0.5, -0.5, np.maximum(abs(right) - half_width, abs(up) - 0.6 * half_width))
    return dice.sometimes(0.35, 0.1, 1.0) ** 2 * inside * np.exp(0.3 * look_up(dice.blotches(12, 12), right, up))
