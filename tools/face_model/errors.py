"""The landmark network's errors against the model at the true pose: a bias by view, and what is left."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.bundle import ShapeSample, glimpse_shape
from ambient_gaze.head.face_model import FaceModel, deform
from ambient_gaze.head.fitting import Noise, fit_frame
from ambient_gaze.head.head_model import HeadModel
from ambient_gaze.head.sighting import LandmarkGauge, bias_terms
from tools.face_model.survey import Sitting

_BIAS_RIDGE = 0.3
_RANK = 60
_FRONTAL = 0.85  # the cosine of the widest turn at which people are compared


def measure_errors(
    sittings: list[Sitting], numbers: Array, model: FaceModel, shapes: Array, actions: Array
) -> dict[str, Array]:
    """`actions` is (people, shots, actions). The covariance is kept as its leading factors and a diagonal."""
    term_count = len(bias_terms(sittings[0].poses[0]))
    unbiased = LandmarkGauge(numbers, model.core_m[0, 0], np.zeros((term_count, 3 * len(numbers))), Noise(np.ones(1)))
    terms, errors_m = [], []
    for sitting, shape, own_actions in zip(sittings, shapes, actions, strict=True):
        face_m = model.of_shape(shape)
        for pose, camera, landmarks, action in zip(
            sitting.poses, sitting.cameras, sitting.landmarks, own_actions, strict=True
        ):
            sighting, rough = unbiased.sight(landmarks, camera)
            true_m = (pose.apply(deform(face_m, action).T) @ sighting.axes).T
            true_m[:2] *= sighting.distance_m / true_m[2]
            true_m[2] -= true_m[2].mean()
            terms.append(bias_terms(rough))
            errors_m.append((sighting.points_m - true_m).ravel())
    design, errors = np.array(terms), np.array(errors_m)
    weights = np.ones((len(errors), 1))
    for _ in range(3):
        ridge = _BIAS_RIDGE * np.eye(term_count)
        bias_m = np.linalg.solve(design.T @ (weights * design) + ridge, design.T @ (weights * errors))
        left_m = errors - design @ bias_m
        squares = (left_m**2).mean(1, keepdims=True)
        weights = 1 / (1 + (squares / (4 * np.median(squares))) ** 2)
    covariance = left_m.T @ (weights * left_m) / weights.sum()
    variances, directions = np.linalg.eigh(covariance)
    factors_m = (directions * np.sqrt(variances.clip(0)))[:, -_RANK:].T
    own_m = np.sqrt((covariance.diagonal() - (factors_m**2).sum(0)).clip(0))
    return {"bias_m": bias_m, "error_factors_m": factors_m, "own_errors_m": own_m}


def measure_glimpses(sittings: list[Sitting], model: HeadModel) -> Array:
    """The matrix that whitens how one person's glimpsed shape varies from picture to picture."""
    strays = []
    for sitting in sittings:
        shapes = []
        for camera, landmarks in zip(sitting.cameras, sitting.landmarks, strict=True):
            sighting, rough = model.gauge.sight(landmarks, camera)
            fit = fit_frame(sighting, model.landmarks.core_m[0], rough, np.zeros(model.landmarks.action_count), 2)
            if -sighting.axes[:, 2] @ fit.pose.rotation[:, 0] > _FRONTAL:
                shapes.append(glimpse_shape(model.landmarks, ShapeSample(sighting, fit.pose, fit.actions)))
        strays.append(shapes - np.mean(shapes, 0))
    return np.linalg.inv(np.linalg.cholesky(np.cov(np.concatenate(strays).T))).T
