"""One painted person, seen by one random camera."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_HEIGHT_PX, EYE_WIDTH_PX, levelled
from tools.eye_network.painted.brush import Dice
from tools.eye_network.painted.eyeball import random_eyeball
from tools.eye_network.painted.face import random_face
from tools.eye_network.painted.lids import random_lids, with_lids
from tools.eye_network.painted.spectacles import with_spectacles
from tools.eye_network.painted.view import HEIGHT_MM, WIDTH_MM, View
from tools.eye_network.samples import Person, random_closures
from tools.eye_network.sensor import Sensor

SPECTACLES_SHARE = 0.35


def painted_person(seed: int) -> Person:
    dice = Dice(np.random.default_rng(seed))
    face, closures, has_spectacles = random_face(dice), random_closures(dice.rng), dice.chance(SPECTACLES_SHARE)
    view = View(dice, face.ahead, lens_shrink=dice.between(-0.02, 0.12) * has_spectacles)
    skin, light = view.of_each_side(face.skin), view.of_each_side(face.light)
    lids = random_lids(dice, view, face.is_flat, closures)
    eyeball = random_eyeball(dice, view, face, lids, light)
    pictures = with_lids(skin, eyeball, light, dice, view, lids, face.is_flat)
    if has_spectacles:
        pictures = with_spectacles(pictures, dice, view, brightness=face.room + face.key[2])
    sensor = Sensor.random(dice.rng)
    crops = [_filmed(pair, sensor, dice.rng) for pair in np.sqrt(pictures.clip(0) + face.haze, dtype=np.float32)]
    return Person(np.array(crops), np.float32(np.c_[view.gaze_rad, view.facing, closures]))


def _filmed(pair: Array, sensor: Sensor, rng: np.random.Generator) -> Array:
    pixel_mm = 1000 * sensor.pixel_m * np.exp(rng.normal(0, 0.07))
    image = sensor.capture(np.hstack(pair), (2 * round(WIDTH_MM / pixel_mm), round(HEIGHT_MM / pixel_mm)), rng)
    eyes = (cv2.resize(np.float32(eye), (EYE_WIDTH_PX, EYE_HEIGHT_PX)) for eye in np.hsplit(image, 2))
    return np.hstack([levelled(eye) for eye in eyes])
