"""The multilinear face model (thesis 2.2): identity x expression, as `tools/build_face_model.py` makes it."""

from dataclasses import dataclass

from ambient_gaze.arrays import Array

# One camera cannot see a face's size, so every face of the model is scaled to this distance between the eyeballs.
PUPIL_DISTANCE_M = 0.063


@dataclass(frozen=True, eq=False)
class FaceModel:
    """Points of a face in the head frame, bilinear in shape and action parameters (2.3).

    The parameters are standard scores: their means and deviations are folded into the core, whose first slice along
    each mode holds the mean. So the bounds of (2.8) are ±2, and the prior of (2.12) is a standard normal.
    """

    core_m: Array  # (1 + shapes, 1 + actions, 3, points)

    @property
    def shape_count(self) -> int:
        return self.core_m.shape[0] - 1

    @property
    def action_count(self) -> int:
        return self.core_m.shape[1] - 1

    def of_shape(self, shape: Array) -> Array:
        """One person's linear model (2.10), (1 + actions, 3, points): their mean face, then each action's move."""
        return deform(self.core_m, shape)

    def of_actions(self, actions: Array) -> Array:
        """One expression's linear model of shape, as (1 + shapes, 3, points)."""
        moves_m = actions @ self.core_m[:, 1:].reshape(len(self.core_m), len(actions), -1)
        return self.core_m[:, 0] + moves_m.reshape(self.core_m[:, 0].shape)


def deform(linear_m: Array, parameters: Array) -> Array:
    """A linear model's first slice plus the others, weighted."""
    moves_m = parameters @ linear_m[1:].reshape(len(parameters), linear_m[0].size)
    return linear_m[0] + moves_m.reshape(linear_m[0].shape)
