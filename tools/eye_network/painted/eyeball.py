"""The eyeball, as if there were no lids but with their shadow."""

import numpy as np

from ambient_gaze.arrays import Array
from tools.eye_network.painted.brush import Dice, bell, mix, step
from tools.eye_network.painted.face import Face
from tools.eye_network.painted.lids import Lids
from tools.eye_network.painted.view import View

CORNEA_CENTRE_AHEAD_MM = 5.6  # a glint lies beside this point, toward its light


def random_eyeball(dice: Dice, view: View, face: Face, lids: Lids, light: Array) -> Array:
    (axis_right, axis_up, axis_forward), outward = view.eye_axes, view.on_skin[0]
    iris_radius, iris_ahead = dice.about(5.85, 0.25), dice.about(10.3, 0.4)
    right, up = view.right - iris_ahead * axis_right, view.up - iris_ahead * axis_up
    deep = (right * axis_right + up * axis_up) / np.maximum(axis_forward, 0.3)  # foreshortens the iris
    radii = np.sqrt(right**2 + (up * dice.between(1, 1.06)) ** 2 + deep**2) / iris_radius

    white = dice.times(0.78, 2) if dice.chance(0.8) else dice.times(2, 5)  # beside the skin
    colour = dice.times(0.022, 0.135) if face.is_flat or dice.chance(0.5) else dice.times(0.135, 0.5)
    pupil, softness = dice.between(0.22, 0.55) * (1 + dice.each_shot(0, 0.08)), dice.between(0.04, 0.12)
    iris = white * colour * (1 - dice.between(0, 0.7) * step(0.7, 1, radii)) * (1 - dice.between(0, 0.08) * up)
    iris *= mix(0.1, 1, step(pupil - 0.06, pupil + 0.06, radii))
    sclera = white * (1 - dice.between(0.1, 0.7) * step(4, 14, abs(outward - 0.5)))
    caruncle = step(-0.7, 0.7, max(lids.inner_corner + dice.between(2, 4.5), -11.5) - outward)
    ball = mix(mix(iris, sclera, step(1 - softness, 1 + softness, radii)), dice.between(0.3, 1), caruncle)

    ball *= 1 - dice.between(0.3, 0.9) * step(dice.between(1, 5), -0.5, -lids.over)
    ball *= 1 - dice.between(0, 0.35) * bell(lids.under, 0.8)
    ball *= 1 + np.clip(dice.between(0, 0.05) * (face.key[0] * view.right + face.key[1] * view.up), -0.7, 0.7)
    for _ in range(dice.rng.integers(0, 4)):
        across = bell(view.right - CORNEA_CENTRE_AHEAD_MM * axis_right - dice.about(0, 1.6), dice.between(0.25, 0.8))
        upward = bell(view.up - CORNEA_CENTRE_AHEAD_MM * axis_up - dice.about(0.8, 1.4), dice.between(0.25, 0.6))
        ball += dice.times(0.135, 3.7) * across * upward
    return ball * light
