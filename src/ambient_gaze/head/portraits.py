"""Telling people apart, from how their faces look. It is a guard against mix-ups, and no proof of identity."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.head.bundle import glimpse_shape
from ambient_gaze.head.face_reader import Face
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.surface import ACROSS_M, INSIDE, UP_M, log_grey

_ANGLES_RAD = np.arange(8, dtype=np.float32) * np.float32(np.pi / 4)
_DIRECTIONS = np.array([np.cos(_ANGLES_RAD), np.sin(_ANGLES_RAD)])
_BINS = np.s_[3::6, 4::6]
EDGE_COUNT = int(INSIDE[_BINS].sum()) * len(_ANGLES_RAD)
_EDGE_SIDES = np.sign(ACROSS_M[_BINS][INSIDE[_BINS]]).repeat(len(_ANGLES_RAD))
_CHEEKS = (np.abs(np.abs(ACROSS_M) - 0.029) < 0.011) & (np.abs(UP_M + 0.022) < 0.011)
_SIDE_VIEW = 0.25  # the sine of a turn beyond which the nose hides part of the far cheek
# From log BGR to brightness, redness and yellowness, each in deviations of one person's skin under one light.
_TO_COLOUR = np.array([[1 / 3, 0, -1], [1 / 3, -1, 1], [1 / 3, 1, 0]]) / [0.15, 0.019, 0.025]


@dataclass(frozen=True, eq=False)
class Portrait:
    """How a face looked in one frame; or several, with a leading axis on each array."""

    bearing: Array  # (3,): the direction of the camera, in the head frame
    edges: Array  # (EDGE_COUNT,): a unit vector of the directions of edges over the unwrapped face
    shape: Array  # whitened shape parameters
    skin: Array  # (3,): colour
    room: Array  # (3,): the whole picture's colour
    shading: Array  # (1,): how much brighter one cheek is than the other, as a logarithm

    @classmethod
    def at(cls, face: Face, frame: Frame, model: HeadModel) -> "Portrait":
        shape = glimpse_shape(model.landmarks, face.view) @ model.glimpse_whitening
        step = max(len(frame.image) // 24, 1)
        room = frame.image[::step, ::step].mean((0, 1))
        cheeks = face.picture[_CHEEKS & (np.sign(ACROSS_M) * face.bearing[1] > -_SIDE_VIEW)]
        levels = log_grey(face.picture)
        shading = np.mean(levels[_CHEEKS] * np.sign(ACROSS_M[_CHEEKS]), keepdims=True) * 2
        return cls(face.bearing, _edges(face.picture), shape, _colour(np.median(cheeks, 0)), _colour(room), shading)

    def evidence(self, known: "Portrait", same_light: bool) -> Array:
        """For each known portrait, roughly the log odds that this one is of the same person.

        Colour can only speak against it, and only where the light is unlikely to have changed.
        """
        turns_rad = (np.arccos((known.bearing @ self.bearing).clip(-1, 1)) - 0.15).clip(0)
        shown = _EDGE_SIDES * self.bearing[1] > -_SIDE_VIEW
        ours, theirs = self.edges[shown], known.edges[:, shown]
        likeness = theirs @ ours / (np.linalg.norm(theirs, axis=1) * np.linalg.norm(ours) + 1e-6)
        by_edges = 35 * (likeness + 0.25 * turns_rad - 0.73)
        by_shape = 5 * (1.5 + turns_rad - np.sqrt(((known.shape - self.shape) ** 2).mean(1)))
        # Another light draws other edges on the same face.
        of_skin, of_room = self.skin - known.skin, self.room - known.room
        relit = np.maximum(np.linalg.norm(of_room, axis=1) / 6, np.abs(self.shading - known.shading)[:, 0] / 0.5)
        steadiness = np.interp(relit, [0.5, 1], [1, 0.35])
        odds = by_edges.clip(-7, 4) * np.where(by_edges < 0, steadiness, 1) + by_shape.clip(-6, 3.5)
        # One face can look quite unlike itself from another side, or in steep views.
        frontal = np.minimum(known.bearing[:, 0], self.bearing[0])
        trust = np.exp(-((turns_rad / 0.3) ** 2)) * np.interp(frontal, [0.7, 0.92], [0.3, 1])
        odds *= np.where(odds < 0, trust, np.sqrt(trust))
        if same_light:
            apart = np.linalg.norm([of_skin, of_skin - of_room], axis=2).min(0)
            odds -= (4 * (apart - 2.8 - turns_rad)).clip(0, 14) * np.maximum(trust, 0.7) * steadiness
        return odds


def _colour(levels: Array) -> Array:
    return np.log(np.broadcast_to(levels, 3) + 5) @ _TO_COLOUR


def _edges(picture: Array) -> Array:
    levels = cv2.GaussianBlur(log_grey(picture), (0, 0), 1)
    gradients = np.dstack([cv2.Sobel(levels, -1, 1, 0), cv2.Sobel(levels, -1, 0, 1)])
    strengths = np.hypot(gradients[..., :1], gradients[..., 1:]) + 1e-6
    shares = (gradients @ _DIRECTIONS / strengths).clip(0)
    bins = cv2.GaussianBlur(shares * shares * shares * np.sqrt(strengths), (0, 0), 3)[_BINS][INSIDE[_BINS]]
    bins /= np.linalg.norm(bins, axis=1, keepdims=True) + 0.2 * bins.mean() + 1e-6
    edges = (bins - bins.mean(1, keepdims=True)).ravel()
    return edges / (np.linalg.norm(edges) + 1e-6)
