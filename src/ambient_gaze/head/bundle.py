"""The modelling step (thesis 2.3): incremental bundle adjustment of the shape parameters."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.background import Background
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.face_model import FaceModel, deform
from ambient_gaze.head.fitting import Sighting, linearise, nudge

FRAME_COUNT = 7  # n
SHAPE_RANGE = 2.0  # deviations (2.8)
POSE_RANGE = np.array([0.02, 0.02, 0.04, 0.1, 0.1, 0.1])  # λ_p (2.7), in metres and radians
ACTION_RANGE = 1.0  # λ_a, in deviations
_FIRST_PERIOD_S, _LAST_PERIOD_S, _SLOWING = 0.15, 2.0, 0.02  # each result lengthens the wait for the next
_MEMORY = 500  # results in the running mean, at most, so that a restored shape can still mend


@dataclass(frozen=True, eq=False)
class ShapeSample:
    """One frame of the adjustment set."""

    sighting: Sighting
    pose: Pose
    actions: Array


class Adjustment(NamedTuple):
    views: list[ShapeSample]
    shape: Array


def widest_set(views: list[ShapeSample]) -> list[ShapeSample]:
    """The newest view, and the others but the one without which the poses vary most (2.3.1)."""
    if len(views) <= FRAME_COUNT:
        return views
    # Only a change in the direction that the face is seen from shows its depth.
    bearings = np.array([view.sighting.axes[:, 2] @ view.pose.rotation for view in views])
    dropped = np.argmin(((bearings - bearings.mean(0))[:-1] ** 2).sum(1))
    return views[:dropped] + views[dropped + 1 :]


def adjust(model: FaceModel, views: list[ShapeSample], shape: Array, shape_prior: float, steps: int) -> Adjustment:
    """Minimise (2.6) by Levenberg-Marquardt steps that are clipped to the bounds."""
    ranges = np.r_[POSE_RANGE, np.full(model.action_count, ACTION_RANGE)]
    moves: Array = np.zeros((len(views), len(ranges)))
    best = _Linearised.at(model, views, shape, shape_prior)
    best_views, damping = views, 1e-4
    for _ in range(steps):
        view_steps, shape_step = best.solve(damping)
        new_moves = np.clip(moves + view_steps, -ranges, ranges)
        new_shape = np.clip(shape + shape_step, -SHAPE_RANGE, SHAPE_RANGE)
        moved = [
            replace(view, pose=nudge(view.pose, move), actions=view.actions + move[6:])
            for view, move in zip(views, new_moves, strict=True)
        ]
        trial = _Linearised.at(model, moved, new_shape, shape_prior)
        if trial.cost < best.cost:
            best, best_views, moves, shape, damping = trial, moved, new_moves, new_shape, damping / 10
        else:
            damping *= 30
    return Adjustment(best_views, shape)


def glimpse_shape(model: FaceModel, view: ShapeSample) -> Array:
    """The shape that one view suggests, with little pull toward the mean."""
    return _Linearised.at(model, [view], np.zeros(model.shape_count), shape_prior=0.3).solve(damping=0)[1]


@dataclass(frozen=True, eq=False)
class _Linearised:
    """The normal equations of each view, over its pose, its actions and the shape."""

    curvatures: Array  # (views, n, n)
    pulls: Array  # (views, n)
    own_count: int  # pose and actions
    cost: float

    @classmethod
    def at(cls, model: FaceModel, views: list[ShapeSample], shape: Array, shape_prior: float) -> "_Linearised":
        face_m = model.of_shape(shape)
        prior = np.repeat([0, 1, shape_prior / len(views)], [6, model.action_count, model.shape_count])
        curvatures, pulls, cost = [], [], 0.0
        for view in views:
            basis_m = np.concatenate([face_m[1:], model.of_actions(view.actions)[1:]])
            misses, slopes = linearise(view.sighting, view.pose, deform(face_m, view.actions), basis_m)
            parameters = np.concatenate([np.zeros(6), view.actions, shape])
            curvatures.append(slopes @ slopes.T + np.diag(prior))
            pulls.append(slopes @ misses - prior * parameters)
            cost += misses @ misses + prior @ parameters**2
        return cls(np.array(curvatures), np.array(pulls), 6 + model.action_count, cost)

    def solve(self, damping: float) -> tuple[Array, Array]:
        """Steps for each view and for the shape, through the Schur complement."""
        own = self.own_count
        curvatures = self.curvatures * (1 + damping * np.eye(self.pulls.shape[1]))
        system = np.concatenate([curvatures, self.pulls[..., None]], axis=2)
        eliminated = np.linalg.solve(system[:, :own, :own], system[:, :own, own:])
        reduced = (system[:, own:, own:] - system[:, own:, :own] @ eliminated).sum(0)
        shape_step = np.linalg.solve(reduced[:, :-1], reduced[:, -1])
        return eliminated[..., -1] - eliminated[..., :-1] @ shape_step, shape_step


class ShapeLearner:
    """One person's shape: the running mean (2.9) of the adjustments so far."""

    def __init__(self, model: FaceModel, shape_prior: float, live: bool, pace: float = 1.0) -> None:
        self._model = model
        self._pace = pace
        self._shape_prior = shape_prior
        self._live = live
        self.forget()

    def forget(self) -> None:
        self.restore(np.zeros(self._model.shape_count), 0)
        self._job: Background[Adjustment] = Background(self._live)
        self._views: list[ShapeSample] = []
        self._last_ns: int | None = None

    def restore(self, shape: Array, count: int) -> None:
        self.shape, self.count = shape, count

    def wants(self, stamp_ns: int) -> bool:
        period_s = min(_FIRST_PERIOD_S + _SLOWING * self.count, _LAST_PERIOD_S)
        return self._job.idle and (
            self._last_ns is None or abs(stamp_ns - self._last_ns) >= period_s / self._pace * 1e9
        )

    def add(self, stamp_ns: int, view: ShapeSample) -> None:
        self._last_ns = stamp_ns
        views = widest_set([*self._views, view])
        steps = 1 if self._views else 5
        self._job.start(partial(adjust, self._model, views, self.shape, self._shape_prior, steps))

    def collect(self, wait: bool = False) -> None:
        """Take in the adjustment that has finished, if one has."""
        if result := self._job.collect(wait):
            self._views, shape = result
            count = min(self.count + 1, _MEMORY)
            self.restore(self.shape + (shape - self.shape) / count, count)
