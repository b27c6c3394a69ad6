"""What has been learned of one person's face."""

from dataclasses import fields

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import ProfileError
from ambient_gaze.head.bundle import ShapeLearner
from ambient_gaze.head.looks import EDGE_COUNT, Look
from ambient_gaze.head.texture import Texture

_LOOK_COUNT = 16
_NEW_SIDE_RAD = 0.25
_FAMILIAR = 5.0  # the evidence above which a look adds nothing to the known ones
_LOOK_PARTS = [field.name for field in fields(Look)]


class Person:
    def __init__(self, number: int, learner: ShapeLearner) -> None:
        self.number = number
        self.learner = learner
        self.texture: Texture | None = None
        self.seen_ns: int | None = None  # when they were last followed
        self.looks: Look | None = None
        self.known = False  # they come from a profile, or have been followed for more than a moment

    def evidence(self, look: Look, same_light: bool) -> float:
        """Roughly the log odds that a look is of this person."""
        if self.looks is None:
            return 0.0
        odds = look.evidence(self.looks, same_light)
        # A view from another side says little either way, so it must not outvote the nearest views.
        nearness = self.looks.bearing @ look.bearing
        return float(odds[(nearness > nearness.max() - 0.05) | (odds > 0)].max())

    def is_new_side(self, bearing: Array) -> bool:
        """No known look is from near this direction."""
        return self.looks is None or bool((self.looks.bearing @ bearing).max() < np.cos(_NEW_SIDE_RAD))

    def remember(self, look: Look) -> None:
        """Keep a look that is new, in place of the one that is most like the others."""
        if self.looks is None:
            self.looks = Look(*(getattr(look, part)[None] for part in _LOOK_PARTS))
        elif self.is_new_side(look.bearing) or self.evidence(look, same_light=True) < _FAMILIAR:
            known = self.looks
            kept = np.arange(len(known.edges))
            if len(kept) >= _LOOK_COUNT:
                likeness = known.edges @ known.edges.T - np.eye(len(kept))
                kept = np.delete(kept, likeness.max(1).argmax())
            self.looks = Look(*(np.vstack([getattr(known, part)[kept], getattr(look, part)]) for part in _LOOK_PARTS))

    def state(self) -> dict[str, Array]:
        if self.looks is None:
            return {}
        looks = {f"look_{part}": getattr(self.looks, part).astype(np.float32).ravel() for part in _LOOK_PARTS}
        return {"shape": self.learner.shape.copy(), "shape_count": np.array([float(self.learner.count)]), **looks}

    def restore(self, state: dict[str, Array]) -> None:
        shape_count = len(self.learner.shape)
        try:
            if not all(np.isfinite(array).all() for array in state.values()):
                raise ValueError
            count = len(state["look_bearing"]) // 3
            widths = zip(_LOOK_PARTS, (3, EDGE_COUNT, shape_count, 3, 3, 1), strict=True)
            looks = Look(*(np.reshape(state[f"look_{part}"], (max(count, 1), width)) for part, width in widths))
            self.learner.restore(np.reshape(state["shape"], shape_count), max(int(state["shape_count"][0]), 0))
        except (KeyError, IndexError, ValueError):
            raise ProfileError("the profile's face does not fit this face model: make a new profile") from None
        self.looks, self.known = looks, True
