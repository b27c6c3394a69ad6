"""Settling with no labels, on made-up people whose offsets are known."""

import numpy as np
import pytest
from scipy.stats import norm

from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.gaze.fused.settling import Settling
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose
from ambient_gaze.geometry.screen import Screen

OFFSET_DEG, NOISE_DEG = 4.7, 1.5
SCREEN, HEAD = Screen(1920, 1080, 0.44, 0.27), Pose(FACING_CAMERA, np.array([0, 0, 0.6]))
SCREEN_DEG = np.array([[-20.0, 1.0], [20.0, 24.0]])  # its corners, as that head sees them
FACE, ANOTHER_FACE = (
    Eyes(0, crops, HEAD) for crops in np.random.default_rng(0).integers(256, size=(2, 48, 128), dtype="u1")
)


def settled_deg(readings_deg, screen=None, faces=None):
    """The offset that is found after these readings."""
    settling = Settling(screen)
    for reading_deg, face in zip(readings_deg, faces or [FACE] * len(readings_deg), strict=True):
        offset_rad = settling.update(face, np.radians(reading_deg))
    return np.degrees(offset_rad)


def misses_deg(looks_deg, screen, people=60):
    """For each person: their offset, and what is left of it."""
    rng, rows = np.random.default_rng(0), []
    for offset_deg in norm.ppf((np.arange(people) + 0.5) / people, scale=OFFSET_DEG):
        found_deg = settled_deg(rng.normal(looks_deg(rng), NOISE_DEG) + np.array([0, offset_deg]), screen)
        rows.append((offset_deg, offset_deg - found_deg))
    return np.abs(rows).T


def test_looking_over_the_screen_takes_out_most_of_the_offset():
    before, after = misses_deg(lambda rng: rng.uniform(*SCREEN_DEG, (30, 2)), SCREEN)
    assert after.mean() < 0.45 * before.mean()


def test_glances_at_the_keyboard_do_not_drag_it_along():
    looks_deg = np.random.default_rng(1).uniform(*SCREEN_DEG, (40, 2))
    glances_deg = np.c_[np.linspace(-15, 15, 6), np.full(6, 42)]
    assert settled_deg([*looks_deg, *glances_deg], SCREEN) == pytest.approx(settled_deg(looks_deg, SCREEN), abs=0.5)


@pytest.mark.parametrize("screen", [None, SCREEN], ids=["no screen", "a screen"])
@pytest.mark.parametrize("place_deg", [(0, 10), (0, -12), (15, 8), (0, 22), (0, 32), (-35, 0)])
def test_a_long_look_at_one_place_stays_inside_the_stated_doubt(place_deg, screen):
    before, after = misses_deg(lambda _: np.tile(place_deg, (100, 1)), screen, people=30)
    assert np.mean(after < 2.45 * OFFSET_DEG) >= 0.9
    assert after.mean() < before.mean() + 2.5


def test_a_long_look_says_no_more_than_a_short_one():
    assert settled_deg([(3, 7)] * 500) == pytest.approx(settled_deg([(3, 7)]))


def test_work_far_below_the_camera_moves_it_little():
    assert abs(settled_deg(np.random.default_rng(2).normal((0, 30), 5, (200, 2)))) < 2


def test_another_face_starts_afresh():
    looks_deg = [*np.random.default_rng(3).uniform(*SCREEN_DEG + np.array([0, 6]), (30, 2)), (0, 12)]
    assert settled_deg(looks_deg, SCREEN) > 3
    assert settled_deg(looks_deg, SCREEN, [FACE] * 30 + [ANOTHER_FACE]) == pytest.approx(
        settled_deg([(0, 12)], SCREEN), abs=1e-3
    )
