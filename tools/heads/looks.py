"""Random looks and lights. Each key is a uniform of `head.frag`, where it is explained; lengths are in mm."""

from typing import Any

import numpy as np

from ambient_gaze.geometry.pose import unit

Uniforms = dict[str, Any]


def random_look(rng: np.random.Generator, glasses_share: float = 0.0) -> Uniforms:
    """What stays the same about a person. The ranges are wider than life, so that real people fall inside them."""
    between = rng.uniform

    def sometimes(share: float, low: float, high: float) -> float:
        return between(low, high) if rng.random() < share else 0.0

    tone = between(0, 1)
    skin = (0.10 + 0.62 * tone**1.3) * np.array([1, between(0.5, 0.62) + 0.12 * tone, between(0.3, 0.45) + 0.2 * tone])
    hair = np.exp(between(np.log(0.008), np.log(0.35)) if rng.random() < 0.35 else between(-5, -3.2))
    iris = np.exp(between(np.log(0.05), np.log(0.35)) if rng.random() < 0.35 else between(-4.8, -2.8))
    radius = between(11.3, 13.5)
    iris_radius = between(5.3, 6.7)
    plain = rng.random() < 0.3  # little detail, as under make-up, a noise filter or flat light
    sclera = between(0.4, 0.9) if plain or rng.random() < 0.3 else min(skin[1] * between(0.8, 2.4), 0.9)
    return {
        "skin": skin,
        "hair": hair * np.array([1, 0.7, 0.5]),
        "iris": iris * np.array([between(0.5, 1.3), between(0.6, 1), between(0.3, 1.2)]),
        "sclera": sclera * np.array([1, between(0.88, 1), between(0.8, 1)]),
        "grain": (*between(0, 1, 2), between(0, 0.15 if plain else 0.6), between(0, 0.1 if plain else 0.4)),
        "eyeball": (radius, iris_radius, sometimes(0.7, 0.85, 1), between(0.1, 0.8)),
        "brow": (between(13, 24), between(1.8, 5.5), between(0, 6), between(0.35, 1)),
        "lids": (
            sometimes(0.4 if plain else 0.9, 0.1, 0.95),
            between(0.5, 2.2),
            sometimes(0.5, 0, 0.6),
            between(1.5, 6),
        ),
        "lashes": (sometimes(0.4 if plain else 0.95, 0.1, 0.9), sometimes(0.7, 0, 0.4)),
        "socket": (between(-0.15, 0.3 if plain else 0.75), between(0, 0.4 if plain else 0.9), between(1, 5)),
        "hairline": (
            between(14, 45) if rng.random() < 0.15 else between(50, 75),
            between(0, 14),
            sometimes(0.2, 0.3, 0.9),
        ),
        "gloss": (sometimes(0.8, 0, 0.25), between(8, 50), sometimes(0.8, 0.3, 6)),
        "lens": (between(21, 28), between(13, 23), between(-6, 1), between(24, 33)),
        "rim": (
            sometimes(glasses_share, 0.4, 3.2),
            between(5, 20),
            np.exp(between(-5, -3) if rng.random() < 0.65 else between(-3, 0)),
            1 - sometimes(0.5, 0, 0.55),
        ),
    }


def random_light(rng: np.random.Generator) -> Uniforms:
    """A key light with shadows, a fill and the room's own, in the frame of a head that faces the camera."""
    overhead = rng.random() < 0.3
    key = rng.normal([0.35, 0, 1] if overhead else [0.9, 0, 0.35], [0.25, 0.35 if overhead else 0.7, 0.35])
    return {
        "key": unit(np.r_[max(key[0], 0.03), key[1:]]),
        "fill": unit(rng.normal([1, 0, -0.1], [0.1, 0.6, 0.35])),
        "power": (
            rng.uniform(0.15, 1.1),
            rng.uniform(0, 0.7) ** 2,
            np.exp(rng.uniform(-2.6, -0.3)),
            rng.uniform(0.3, 1),
        ),
        "glare": (*rng.uniform(0, 1, 2), rng.uniform(0.65, 1.05), np.exp(rng.uniform(-4, 0.4))),
    }
