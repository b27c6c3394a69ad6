"""A 1D pixel flow between two views of an eye, by robust variational minimisation (section 2.2, after Brox et al.)."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.linalg import solveh_banded

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.synthesis.rectification import without_shading

EPSILONS = (0.1, 0.01, 0.001)  # of Ψ, for grey levels from 0 to 1; starting at the paper's last one would stall
SMOOTHNESS = 0.08  # α
GRADIENT_WEIGHT = 3.0  # the crops are grey, so the other channels are their gradients, which light changes less
SCALES = (0.18, 0.25, 0.35, 0.5, 0.7, 1.0)
WARPS = 3
_DAMPING = 1e-4  # keeps the equations solvable for an image with no texture


@dataclass(frozen=True, eq=False)
class Flow:
    direction: Array  # (2,): cos θ and sin θ
    lengths_px: Array  # (rows, columns): u
    misalignment_px: float  # h

    @property
    def field_px(self) -> Array:
        """(3), as (rows, columns, 2)."""
        return self.lengths_px[..., None] * self.direction

    @property
    def across(self) -> Array:
        return np.array([-self.direction[1], self.direction[0]])

    @property
    def misaligned_field_px(self) -> Array:
        return self.field_px + self.misalignment_px * self.across


def displaced(image: Array, field_px: Array) -> Array:
    """The image (rows, columns[, channels]) sampled at x + field(x)."""
    places_px = (_places_px(field_px) + field_px).astype(np.float32)
    return cv2.remap(image, places_px[..., 0], places_px[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def estimate_flow(default: Array, turned: Array, direction: Array) -> Flow:
    """Minimise (4), coarse to fine, so that `turned`(x + u + h) = `default`(x). Grey levels span 255."""
    flow, last_scale = Flow(direction, np.zeros(default.shape), 0.0), 1.0
    for scale in SCALES:
        source, target = (_channels(image, scale) for image in (default, turned))
        growth = scale / last_scale
        lengths_px = growth * cv2.resize(flow.lengths_px, source.shape[1::-1])
        flow, last_scale = Flow(direction, lengths_px, growth * flow.misalignment_px), scale
        for _ in range(WARPS):
            flow = _improved(flow, source, target)
    return flow


def _places_px(field_px: Array) -> Array:
    return np.indices(field_px.shape[1::-1]).T


def _channels(image: Array, scale: float) -> Array:
    blurred = cv2.GaussianBlur(image.astype(np.float32) / 255, (0, 0), 0.6 / scale)
    grey = without_shading(cv2.resize(blurred, None, fx=scale, fy=scale))  # so a coarse scale keeps broad shapes
    return np.dstack([grey, *(GRADIENT_WEIGHT * slope for slope in np.gradient(grey))])


def _robust_weights(squares: Array, epsilon: float) -> Array:
    """Twice the derivative of Ψ."""
    return 1 / np.sqrt(squares + epsilon**2)


def _improved(flow: Flow, source: Array, target: Array) -> Flow:
    """Linearise (5) about a flow, and solve for the steps of u and h by reweighted least squares."""
    field_px = flow.misaligned_field_px
    reached_px = _places_px(field_px) + field_px
    seen = ((reached_px >= 0) & (reached_px <= np.array(source.shape[1::-1]) - 1)).all(2, keepdims=True)
    slopes = np.stack([displaced(slope, field_px) for slope in np.gradient(target, axis=(1, 0))], axis=-1)
    along, across, difference = slopes @ flow.direction, slopes @ flow.across, displaced(target, field_px) - source

    lengths_px, step_px = flow.lengths_px, 0.0
    constant = difference - along * lengths_px[..., None]
    for epsilon in EPSILONS:
        weights = seen * _robust_weights((constant + along * lengths_px[..., None] + across * step_px) ** 2, epsilon)
        bands = _smoothness_bands(lengths_px, epsilon)
        bands[0] += (weights * along**2).sum(2).ravel("F") + _DAMPING
        pull, coupling = ((weights * along * other).sum(2).ravel("F") for other in (-constant, across))
        free, per_step = solveh_banded(bands, np.column_stack([pull, coupling]), lower=True).T
        # h is one number for the whole image, so it is eliminated from the banded system.
        stiffness = (weights * across**2).sum() + _DAMPING - coupling @ per_step
        step_px = float((-(weights * across * constant).sum() - coupling @ free) / stiffness)
        lengths_px = (free - step_px * per_step).reshape(lengths_px.shape, order="F")
    return Flow(flow.direction, lengths_px, flow.misalignment_px + step_px)


def _smoothness_bands(lengths_px: Array, epsilon: float) -> Array:
    """The weighted Laplacian of E_smooth as lower bands, with the pixels taken column by column."""
    down, right = np.zeros((2, *lengths_px.shape))
    down[:-1], right[:, :-1] = np.diff(lengths_px, axis=0), np.diff(lengths_px, axis=1)
    weights = SMOOTHNESS * _robust_weights(down**2 + right**2, epsilon)
    down[:-1], right[:, :-1] = weights[:-1], weights[:, :-1]
    rows = len(lengths_px)
    bands = np.zeros((rows + 1, lengths_px.size))
    bands[0] = (down + right + np.roll(down, 1, axis=0) + np.roll(right, 1, axis=1)).ravel("F")
    bands[1], bands[rows] = -down.ravel("F"), -right.ravel("F")
    return bands
