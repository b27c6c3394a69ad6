"""What has been learned of one person's face."""

from dataclasses import fields

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import ProfileError
from ambient_gaze.head.bundle import ShapeLearner
from ambient_gaze.head.portraits import EDGE_COUNT, Portrait
from ambient_gaze.head.texture import Texture

_PORTRAIT_COUNT = 16
_NEW_SIDE_RAD = 0.25
_FAMILIAR = 5.0  # the evidence above which a portrait adds nothing to the known ones
_PORTRAIT_PARTS = [field.name for field in fields(Portrait)]


class Person:
    def __init__(self, number: int, learner: ShapeLearner) -> None:
        self.number = number
        self.learner = learner
        self.forget()

    def forget(self) -> None:
        self.learner.forget()
        self.texture: Texture | None = None
        self.seen_ns: int | None = None  # when they were last followed
        self.portraits: Portrait | None = None
        self.known = False  # they come from a profile, or have been followed for more than a moment

    def evidence(self, portrait: Portrait, same_light: bool) -> float:
        """Roughly the log odds that a portrait is of this person."""
        if self.portraits is None:
            return 0.0
        odds = portrait.evidence(self.portraits, same_light)
        # A view from another side says little either way, so it must not outvote the nearest views.
        nearness = self.portraits.bearing @ portrait.bearing
        return float(odds[(nearness > nearness.max() - 0.05) | (odds > 0)].max())

    def is_new_side(self, bearing: Array) -> bool:
        """No known portrait is from near this direction."""
        return self.portraits is None or bool((self.portraits.bearing @ bearing).max() < np.cos(_NEW_SIDE_RAD))

    def remember(self, portrait: Portrait) -> None:
        """Keep a portrait that is new, in place of the one that is most like the others."""
        if self.portraits is None:
            self.portraits = Portrait(*(getattr(portrait, part)[None] for part in _PORTRAIT_PARTS))
        elif self.is_new_side(portrait.bearing) or self.evidence(portrait, same_light=True) < _FAMILIAR:
            known = self.portraits
            kept = np.arange(len(known.edges))
            if len(kept) >= _PORTRAIT_COUNT:
                likeness = known.edges @ known.edges.T - np.eye(len(kept))
                kept = np.delete(kept, likeness.max(1).argmax())
            self.portraits = Portrait(
                *(np.vstack([getattr(known, part)[kept], getattr(portrait, part)]) for part in _PORTRAIT_PARTS)
            )

    def state(self) -> dict[str, Array]:
        if self.portraits is None:
            return {}
        portraits = {
            f"look_{part}": getattr(self.portraits, part).astype(np.float32).ravel() for part in _PORTRAIT_PARTS
        }
        return {"shape": self.learner.shape.copy(), "shape_count": np.array([float(self.learner.count)]), **portraits}

    def restore(self, state: dict[str, Array]) -> None:
        shape_count = len(self.learner.shape)
        try:
            if not all(np.isfinite(array).all() for array in state.values()):
                raise ValueError
            count = len(state["look_bearing"]) // 3
            widths = zip(_PORTRAIT_PARTS, (3, EDGE_COUNT, shape_count, 3, 3, 1), strict=True)
            portraits = Portrait(*(np.reshape(state[f"look_{part}"], (max(count, 1), width)) for part, width in widths))
            self.learner.restore(np.reshape(state["shape"], shape_count), max(int(state["shape_count"][0]), 0))
        except (KeyError, IndexError, ValueError):
            raise ProfileError("the profile's face does not fit this face model: make a new profile") from None
        self.portraits, self.known = portraits, True
