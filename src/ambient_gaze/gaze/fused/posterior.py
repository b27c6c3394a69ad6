"""A Gaussian process on what the eye network misses, one for each axis, with the screen's placement solved jointly.

The equations are those of Rasmussen and Williams (2006): explicit basis functions (2.7) for the placement,
leave-one-out predictions (5.12), and the marginal likelihood's gradient (5.9).
"""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import from_angles, to_angles
from ambient_gaze.gaze.fused.features import GROUPS, tangents
from ambient_gaze.gaze.fused.kernel import GROUP_OF_TERM, LOG_DEVIATIONS, NOISE, Kernel
from ambient_gaze.gaze.fused.one_eye import as_with_both_eyes_rad, usual_shifts_rad
from ambient_gaze.gaze.fused.placement import Placement, placement_jacobian
from ambient_gaze.gaze.fused.table import Row, Table

# For each axis: the variance of each group of terms, and the share of the network's own variance, before any label.
# Chosen on real people, so that the 95% ellipse holds when they keep looking above or below the camera.
UNTAUGHT_VARIANCES = np.array([[0.1, 0.5, 0.5, 0.3, 1, 0.6], [0.15, 0.5, 0.5, 0.3, 1, 0.37]])
UNTAUGHT_NOISE_SHARE = np.array([0.6, 0.6])
UNFAMILIAR_NOISE_SHARE = 0.15  # of the network's doubt beyond what it had of the samples: no label has measured that
# Chosen for an honest ellipse on the recordings: the model carries further than it thinks, and noise has long tails.
DOUBT_FACTOR, NOISE_FACTOR = 0.85, 1.3
ROUNDING = 1e-6  # of the features' single precision, which must not make a covariance indefinite
DOUBT_HOLDS_NS, DOUBT_HOLDS_RAD = 150_000_000, 0.005  # the second is a change in a term, as from a turn of 5°
LEAST_MOVE_RAD2, MOST_MOVE_RAD2 = np.radians([0.2, 20.0]) ** 2


@dataclass(frozen=True, eq=False)
class Prediction:
    angles_rad: Array  # (2,)
    variance_rad2: Array  # (2,), were the placement known
    per_placement: Array  # (2, 6): how the angles follow the placement


@dataclass(frozen=True, eq=False)
class Doubt:
    """The model's own, at one frame. It is most of a prediction's cost and changes slowly, so the next few share it."""

    row: Row
    variance_rad2: Array
    per_placement: Array

    def holds_for(self, row: Row) -> bool:
        is_soon = 0 < row["stamp_ns"] - self.row["stamp_ns"] < DOUBT_HOLDS_NS
        change_rad = (row["terms"] - self.row["terms"])[:, : GROUPS["basis"].start]
        return bool(is_soon and np.abs(change_rad).max() < DOUBT_HOLDS_RAD)


class Prior:
    """What is known of anyone."""

    def __init__(self, placement: Placement) -> None:
        self.placement, self.placement_covariance = placement, np.diag(placement.deviations() ** 2)
        self.screen_pose = placement.reported_pose(np.zeros(3))
        self.noise_share = UNTAUGHT_NOISE_SHARE
        self.is_taught_on_screen = False

    def predict(self, row: Row) -> Prediction:
        personal_rad2 = (row["terms"] ** 2 * UNTAUGHT_VARIANCES[:, GROUP_OF_TERM]).sum(1)
        return Prediction(row["angles_rad"], personal_rad2 + self.noise_share * row["noise_rad2"], np.zeros((2, 6)))


class Posterior(Prior):
    """What is known of this person. Arrays over the samples are (2, n), and the public ones (n, 2)."""

    def __init__(self, samples: Table, kernel: Kernel, placement: Placement, log_variances: Array) -> None:
        self._kernel, self._log_variances, self._move_rad2 = kernel, log_variances, samples["move_rad2"]
        self._variances = kernel.usual_variances * np.exp(log_variances)
        self.noise_share = self._variances[:, NOISE]
        label_rad2 = samples["label_rad2"].T / samples["weight"]
        own_rad2 = label_rad2 + self.noise_share[:, None] * kernel.noise_rad2
        covariance = kernel.among_samples(self._variances, self._move_rad2)
        diagonal = np.einsum("ann->an", covariance)
        diagonal += own_rad2 + ROUNDING * diagonal
        self._whitening, self._inverse = _inverses(covariance)
        self._familiar_noise_rad2 = 2 * np.median(kernel.noise_rad2, axis=1)

        self._one_eye_shifts_rad = usual_shifts_rad(samples)
        read_rad = as_with_both_eyes_rad(samples, self._one_eye_shifts_rad) + samples["nod_rad"]
        # One Gauss-Newton step for the placement: the labels' angles are taken to be linear in its numbers.
        labels_rad, jacobian = _label_angles(samples, placement)
        unplaced_rad = labels_rad.T - jacobian @ placement.numbers
        unplaced_misses_rad = unplaced_rad + (samples["pull_rad"] - read_rad).T
        self._solved_jacobian = self._inverse @ jacobian
        self.placement, self.placement_covariance = placement.solved(
            information=(jacobian.transpose(0, 2, 1) @ self._solved_jacobian).sum(0),
            pull=-np.einsum("anp,an->p", self._solved_jacobian, unplaced_misses_rad),
        )
        self.screen_pose = self.placement.reported_pose(samples["position_m"].mean(0))
        self.is_taught_on_screen = bool(samples["is_placed"].any())
        placed_rad = jacobian @ self.placement.numbers
        self.label_angles_rad = (unplaced_rad + placed_rad).T
        self._weights = (self._inverse @ (unplaced_misses_rad + placed_rad)[..., None])[..., 0]
        self._term_weights, self._feature_weights = kernel.weights_of_features(self._weights, self._variances)
        self._doubt: Doubt | None = None

        # Each sample as the others predict it: its label's miss, and the variance of the gaze, label noise aside.
        self._spread_jacobian = self._solved_jacobian @ self.placement_covariance
        precision = np.einsum("ann->an", self._inverse) - (self._spread_jacobian * self._solved_jacobian).sum(2)
        self.left_out_miss_rad = (self._weights / precision).T - samples["pull_rad"]
        self.left_out_rad2 = np.maximum(1 / precision - label_rad2, 1e-8).T
        self.leverage = (1 - precision * own_rad2).T

    def predict(self, row: Row) -> Prediction:
        features = self._kernel.features(row)
        if self._doubt is None or not self._doubt.holds_for(row):
            self._doubt = self._doubt_of(row, features)
        of_appearance_rad = (self._feature_weights * [features, features[::-1]]).sum((0, 2))
        correction_rad = (row["terms"] * self._term_weights).sum(1) + of_appearance_rad
        unfamiliar_rad2 = UNFAMILIAR_NOISE_SHARE * np.maximum(row["noise_rad2"] - self._familiar_noise_rad2, 0)
        return Prediction(
            as_with_both_eyes_rad(row, self._one_eye_shifts_rad) + row["nod_rad"] + correction_rad,
            DOUBT_FACTOR * self._doubt.variance_rad2
            + NOISE_FACTOR * self.noise_share * row["noise_rad2"]
            + unfamiliar_rad2,
            self._doubt.per_placement,
        )

    def _doubt_of(self, row: Row, features: Array) -> Doubt:
        likeness, own_rad2 = self._kernel.with_frame(row["terms"], features, self._variances)
        explained_rad2 = np.square(self._whitening @ likeness[..., None].astype(np.float32), dtype=float).sum((1, 2))
        return Doubt(row, own_rad2 - explained_rad2, (likeness[:, None] @ self._solved_jacobian)[:, 0])

    def better_variances(self, trusted: Array) -> tuple[Array, Array]:
        """The log variances and `move_rad2` after a step up the marginal likelihood, as the `trusted` samples see it.

        The step is a damped one of Newton's for the amplitudes, and MacKay's for the moves.
        """
        precision = self._inverse - self._spread_jacobian @ self._solved_jacobian.transpose(0, 2, 1)
        precision *= np.outer(trusted, trusted)
        weights = self._weights * trusted
        kernel, products = self._kernel, weights[:, :, None] * weights[:, None]
        seen, due = self._variances * kernel.traces(products), self._variances * kernel.traces(precision)
        stiffness = LOG_DEVIATIONS**-2
        gradient = (seen - due) / 2 - stiffness * self._log_variances
        steps = np.clip(gradient / (0.4 * np.maximum(seen, due) + stiffness), -1, 1)
        move_rad2 = self._move_rad2.copy()
        move_rad2[kernel.moves] *= kernel.traces_of_moves(products) / (kernel.traces_of_moves(precision) + 1e-9)
        return self._log_variances + steps, np.clip(move_rad2, LEAST_MOVE_RAD2, MOST_MOVE_RAD2)


def label_points_m(samples: Table, placement: Placement) -> Array:
    """(n, 3) in the frame that the pictures show."""
    return np.where(samples["is_placed"][:, None], placement.adjustment.apply(samples["point_m"]), samples["point_m"])


def _inverses(covariances: Array) -> tuple[Array, Array]:
    """Of each matrix's Cholesky factor, in single precision as every frame needs it, and of the matrix itself."""
    from scipy.linalg import lapack  # slow to import, and a run with no label has no need of it

    whitening = np.array([lapack.dtrtri(np.linalg.cholesky(each).T)[0].T for each in covariances])
    return whitening.astype(np.float32), np.array([each.T @ each for each in whitening])


def _label_angles(samples: Table, placement: Placement) -> tuple[Array, Array]:
    """(n, 2), and their derivatives (2, n, 6) by the placement."""
    axes, positions_m = samples["axes"], samples["position_m"]
    angles_rad = to_angles(((label_points_m(samples, placement) - positions_m)[:, None] @ axes)[:, 0])
    if placement.stated is None:
        return angles_rad, np.zeros((2, len(angles_rad), 6))
    # Taken at the labels themselves, the derivatives would reward a screen so placed that the labels' scatter looks
    # small. So they are taken where the network's own rays meet the screen.
    read_rad = samples["angles_rad"] + np.median(angles_rad - samples["angles_rad"], axis=0)
    directions, normal = (axes @ from_angles(read_rad)[..., None])[..., 0], placement.pose.rotation[:, 2]
    distances_m = np.maximum((placement.pose.position_m - positions_m) @ normal, 0.1)
    lengths_m = distances_m / np.maximum(directions @ normal, 0.3)
    per_metre = tangents(read_rad) @ axes.transpose(0, 2, 1) * (samples["is_placed"] / lengths_m)[:, None, None]
    met_m = positions_m + lengths_m[:, None] * directions
    return angles_rad, placement_jacobian(per_metre, met_m).transpose(1, 0, 2)
