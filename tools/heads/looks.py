"""Random looks and lights. Each key is a uniform of `head.frag`, where it is explained; lengths are in mm."""

from typing import Any

import numpy as np

from ambient_gaze.geometry.pose import unit

Uniforms = dict[str, Any]


def random_look(rng: np.random.Generator, glasses_share: float = 0.0, deep_set: bool = False) -> Uniforms:
    """What stays the same about a person. The ranges are wider than life, so that real people fall inside them."""
    between = rng.uniform

    def sometimes(share: float, low: float, high: float) -> float:
        return between(low, high) if rng.random() < share else 0.0

    def darkness(fair_share: float, fair: tuple[float, float], dark: tuple[float, float]) -> float:
        return np.exp(between(*(fair if rng.random() < fair_share and not deep_set else dark)))

    tone = between(0, 1)
    skin = (0.10 + 0.62 * tone**1.3) * np.array([1, between(0.5, 0.62) + 0.12 * tone, between(0.3, 0.45) + 0.2 * tone])
    plain = rng.random() < 0.25 and not deep_set  # little detail, as under make-up, a noise filter or flat light
    detail = 0.4 if plain else 0.95
    bright_eyed = plain or (rng.random() < 0.2 and not deep_set)
    sclera = between(0.4, 0.9) if bright_eyed else min(skin[1] * between(0.7, 2.4), 0.9)
    hairline = between(14, 45) if rng.random() < 0.15 else between(50, 75)
    return {
        "skin": skin,
        "hair": darkness(0.35, (-4.8, -1), (-5, -3.2)) * np.array([1, 0.7, 0.5]),
        "iris": darkness(0.45, (-3, -1), (-4.8, -2.8)) * between([0.5, 0.6, 0.3], [1.3, 1, 1.2]),
        "sclera": sclera * between([1, 0.88, 0.8], 1),
        "grain": between(0, [1, 1, 0.15, 0.1] if plain else [1, 1, 0.6, 0.4]),
        "eyeball": (between(11, 13.5), between(5.1, 6.7), sometimes(0.75, 0.85, 1), between(0.1, 0.8)),
        "brow": between([11, 1.8, 0, 0.35], [24, 6, 6, 1]),
        "lids": (sometimes(detail, 0.2, 1), between(0.6, 3), sometimes(0.5, 0, 0.6), between(1.5, 6)),
        "lashes": (sometimes(detail, 0.1, 1), sometimes(0.7, 0, 0.4)),
        "socket": between([0.4, 0.2, 1], [0.92, 0.9, 6])
        if deep_set
        else between([-0.15, 0, 1], [0.7 * detail, detail, 5]),
        "hairline": (hairline, between(0, 14), sometimes(0.2, 0.3, 0.9)),
        "gloss": (sometimes(0.8, 0, 0.25), between(8, 50), sometimes(0.75, 0.2, 2.2) ** 2),
        "lens": between([21, 13, -7, 24], [28, 24, 1, 33]),
        "rim": (
            sometimes(glasses_share, 0.4, 3.2),
            between(5, 22),
            np.exp(between(-5, -2.5) if rng.random() < 0.7 else between(-2.5, 0)),
            1 - sometimes(0.5, 0, 0.6),
        ),
    }


def random_light(rng: np.random.Generator, overhead_share: float = 0.25) -> Uniforms:
    """A key light with shadows, a fill and the room's own, in the frame of a head that faces the camera."""
    overhead = rng.random() < overhead_share
    key = rng.normal([0.4, 0, 1] if overhead else [0.9, 0, 0.35], [0.25, 0.35 if overhead else 0.7, 0.35])
    fill, room = rng.uniform(0, 0.7) ** 2, np.exp(rng.uniform(-2.6, -0.3))
    return {
        "key": unit(np.r_[max(key[0], 0.03), key[1:]]),
        "fill": unit(rng.normal([1, 0, -0.1], [0.1, 0.6, 0.35])),
        "power": (rng.uniform(0.15, 1.1), fill, room, rng.uniform(0.3, 1)),
        "glare": (*rng.uniform(0, 1, 2), rng.uniform(0.65, 1.05), np.exp(rng.uniform(-4, 0.4))),
    }
