"""The default method. The landmarks say where the head is; the skin's texture says exactly how it has moved."""

from dataclasses import replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import view_axes
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.face_reader import Face
from ambient_gaze.head.fitting import nudge, nudge_between
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.person import Person
from ambient_gaze.head.texture import Match, Texture

# How much of the landmarks' difference from the texture's pose is believed: across, down, away, nod, turn, tilt.
_TRUST = np.array([0.1, 0.1, 0.3, 0.8, 0.8, 0.0])
_TRUST_RATE = 0.5  # of each measurement
_POOR, _GOOD = 0.5, 0.7  # correlations with the texture, between which the landmarks take over
_SUDDEN_DROP = 0.12  # in that correlation: a cut, a hand or a lamp
_KEPT_VELOCITY = 0.9
_MOST_TURN_RAD, _MOST_SHIFT_M = 0.2, 0.008  # from the landmarks' pose, beyond which the alignment has slipped
_CORRELATIONS, _WIDENINGS = (0.5, 0.85, 0.97), (2.5, 1.4, 0.75)  # how the error grows, as measured on renders
_USUAL_MISFIT = 0.2  # under 1, since the stated noise has a generous floor
_LEARNING_PERIOD_NS = 180_000_000
_PARALLAX_MEMORY, _PARALLAX_RIDGE = 0.997, 0.3


class LandmarkMethod:
    pose: Pose
    actions: Array
    measuring_period_ns = 80_000_000

    def __init__(self, model: HeadModel) -> None:
        self._model = model

    def start(self, frame: Frame, face: Face, person: Person) -> None:
        self._texture = person.texture = person.texture or Texture(self._model.surface, face.detail)
        self._match = self._texture.align(frame, face.fit.pose, face.fit.actions)
        self._velocity: Array = np.zeros(6)
        self._squares: Array = np.zeros((3, 3))
        self._products: Array = np.zeros((3, 2))
        self._parallax_m: Array = np.zeros((3, 2))
        self._offset = np.zeros(6)
        self._learned_ns = frame.stamp_ns
        self._blend(face, rate=1.0)

    def follow(self, frame: Frame, interval_s: float) -> bool:
        last = self._match
        guess = nudge(last.pose, _KEPT_VELOCITY * interval_s * self._velocity)
        actions = (last.actions + self.actions[: len(last.actions)]) / 2
        self._match = match = self._texture.align(frame, guess, actions)
        self._before, self._interval_s = last.pose, interval_s
        self._steady = match.settled and match.correlation > max(_POOR, last.correlation - _SUDDEN_DROP)
        self._velocity = nudge_between(last.pose, match.pose) / interval_s
        self._place()
        return self._steady

    def correct(self, frame: Frame, face: Face, confirmed: bool) -> None:
        followed = self._match
        if (slipped := _has_slipped(followed, face)) or not self._steady:
            again = self._texture.align(frame, face.fit.pose, face.fit.actions)
            if slipped or again.correlation > followed.correlation:
                self._match = again
        self._blend(face, _TRUST_RATE)
        if self._match is not followed:
            self._velocity = nudge_between(self._before, self._match.pose) / self._interval_s
        if confirmed and frame.stamp_ns - self._learned_ns >= _LEARNING_PERIOD_NS:
            self._learned_ns = frame.stamp_ns
            turn_rad = np.arccos(min(face.bearing[0], 1.0))
            weight = float(np.exp(-0.5 * (turn_rad / 0.4) ** 2))
            self._texture.learn(face.detail, self._match.misses, weight, self._match.correlation < _GOOD)

    def covariance(self, face: Face) -> Array:
        """That of the landmarks' fit, widened when they fit badly or the face looks unlike its texture."""
        unlikeness = np.interp(self._match.correlation, _CORRELATIONS, _WIDENINGS)
        return np.linalg.inv(face.fit.information) * unlikeness**2 * max(face.fit.misfit / _USUAL_MISFIT, 1)

    def _blend(self, face: Face, rate: float) -> None:
        """Update the offset from the texture's pose to the one reported."""
        self.actions = face.fit.actions
        if _has_slipped(self._match, face):
            self._match = replace(self._match, pose=face.fit.pose, correlation=0.0)
        axes, terms = _difference_axes(self._match.pose)
        difference = np.linalg.solve(axes, nudge_between(self._match.pose, face.fit.pose))
        doubt = min(max((_GOOD - self._match.correlation) / (_GOOD - _POOR), 0.0), 1.0)
        # Glasses stand in front of the skin and shift with the view. That part of the difference is regressed.
        self._squares = _PARALLAX_MEMORY * self._squares + (1 - doubt) * np.outer(terms, terms)
        self._products = _PARALLAX_MEMORY * self._products + (1 - doubt) * np.outer(terms, difference[:2])
        self._parallax_m = np.linalg.solve(self._squares + _PARALLAX_RIDGE * np.eye(3), self._products)
        difference[:2] -= terms @ self._parallax_m
        self._offset += max(rate, doubt) * ((_TRUST + doubt * (1 - _TRUST)) * difference - self._offset)
        self._place()

    def _place(self) -> None:
        axes, terms = _difference_axes(self._match.pose)
        offset = self._offset.copy()
        offset[:2] += terms @ self._parallax_m
        self.pose = nudge(self._match.pose, axes @ offset)


def _difference_axes(pose: Pose) -> tuple[Array, Array]:
    """The six nudges of `_TRUST` as columns, and the terms of the parallax.

    A nod about the line of the eyes and a turn about the view's vertical leave that line's slope in the image as it is.
    """
    view = view_axes(pose)
    axes = np.zeros((6, 6))
    axes[:3, :3] = axes[3:, 3:] = view
    axes[3:, 3] = pose.rotation[:, 1]
    terms = view[:, 2] @ pose.rotation
    terms[0] = 1.0
    return axes, terms


def _has_slipped(match: Match, face: Face) -> bool:
    return not face.is_near(match.pose, _MOST_SHIFT_M, _MOST_TURN_RAD)
