"""A Gaussian process on what the eye network misses, one for each axis, with the screen's placement solved jointly.

The equations are those of Rasmussen and Williams (2006): explicit basis functions (2.7) for the placement,
leave-one-out predictions (5.12), and the marginal likelihood's gradient (5.9).
"""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import from_angles, to_angles
from ambient_gaze.gaze.fused.features import GROUPS, LOOKS, misalignments, tangents
from ambient_gaze.gaze.fused.placement import placed, placement_deviation, placement_jacobian
from ambient_gaze.gaze.fused.table import Row, Table
from ambient_gaze.geometry.screen import Screen

AMPLITUDES = (*GROUPS, *LOOKS, "drift", "noise")
_GROUP_OF_TERM = np.concatenate([np.full(part.stop - part.start, index) for index, part in enumerate(GROUPS.values())])
_LOG_VARIANCE_DEVIATION = np.array([0.8, 0.8, 0.8, 0.8, 1.0, 1.0, 2.0, 0.7])
# Each amplitude's variance for eyes that the network reads to a degree, and the power of its doubt by which that
# grows: the less the network sees, the more of its error a personal model can learn, and the less is left as noise.
# The last is that noise, as a share of the network's own variance.
CLEAR_RAD2 = np.radians(1.0) ** 2
USUAL_VARIANCES = np.array([1, 0.5, 1, 0.6, 0.001, 0.012, 1, 0.15])
DOUBT_POWERS = np.array([0.5, 1.5, 1.5, 0, 0, 1.5, 0, -0.8])
UNTAUGHT_VARIANCES = np.array([1.2, 1, 1, 1, 0, 0, 0, 1])
SLOPES_CHANGE = 0.4  # a move is mostly an offset; gain and pose terms change less, for their size


@dataclass(frozen=True, eq=False)
class Prediction:
    angles_rad: Array  # (2,)
    variance_rad2: Array  # (2,), were the placement known
    per_placement: Array  # (2, 6): how the angles follow the placement


class Design:
    """What stays the same while one set of samples is fitted."""

    def __init__(self, samples: Table) -> None:
        self.terms = samples["terms"].transpose(1, 0, 2)
        self._means = [samples[name].mean(0) for name in LOOKS]
        self._misalignments = misalignments(self._means[-1])
        self.looks = self.centred_looks(samples)
        self.grams = [(look @ look.T).astype(float) for look in self.looks]
        self.noise_rad2 = samples["noise_rad2"].T
        # The present is the reference: what has changed since is an error that all earlier samples share.
        since_rad2 = samples["since_rad2"]
        slopes = SLOPES_CHANGE * self.terms[..., GROUPS["gain"].start : GROUPS["pose"].stop] / self.terms[..., :1]
        self.drift = np.minimum.outer(since_rad2, since_rad2) * (1 + slopes @ slopes.transpose(0, 2, 1))
        self.usual_variances = usual_variances(np.median(self.noise_rad2, axis=1))

    def centred_looks(self, described: Row | Table) -> list[Array]:
        """The crops slide by a millimetre or so while a face's shape is learned, and between runs: that is left out."""
        features, pixels = (described[name] - mean for name, mean in zip(LOOKS, self._means, strict=True))
        return [features, pixels - pixels @ self._misalignments.T @ self._misalignments]


def usual_variances(noise_rad2: Array) -> Array:
    """(2, amplitudes): what `log_variances` of zero stand for."""
    return USUAL_VARIANCES * (noise_rad2[:, None] / CLEAR_RAD2) ** DOUBT_POWERS


class Prior:
    """What is known of anyone."""

    def __init__(self, screen: Screen | None, placement: Array, variances: Array | None = None) -> None:
        self.placement, self.screen_pose = placement, placed(screen, placement) if screen else None
        self.placement_covariance = np.diag(placement_deviation(screen) ** 2)
        self.variances = np.tile(UNTAUGHT_VARIANCES, (2, 1)) if variances is None else variances
        self._term_variances = self.variances[:, _GROUP_OF_TERM]

    def predict(self, row: Row) -> Prediction:
        variance_rad2 = (row["terms"] ** 2 * self._term_variances).sum(1) + self.variances[:, -1] * row["noise_rad2"]
        return Prediction(row["angles_rad"], variance_rad2, np.zeros((2, 6)))


class Posterior(Prior):
    """What is known of this person. Arrays over the samples are (2, n)."""

    def __init__(
        self, samples: Table, design: Design, screen: Screen | None, placement: Array, log_variances: Array
    ) -> None:
        variances = design.usual_variances * np.exp(log_variances)
        self._design, self._log_variances = design, log_variances
        self._weighted_terms = design.terms * variances[:, None, _GROUP_OF_TERM]
        self._look_variances = variances[:, len(GROUPS) : -2].T
        self._label_rad2 = samples["label_rad2"].T / samples["weight"]
        kernel = self._weighted_terms @ design.terms.transpose(0, 2, 1) + variances[:, -2, None, None] * design.drift
        for axis in range(2):
            for variance, gram in zip(self._look_variances[:, axis], design.grams, strict=True):
                kernel[axis] += variance * gram
            kernel[axis].flat[:: kernel.shape[1] + 1] += (
                self._label_rad2[axis] + variances[axis, -1] * design.noise_rad2[axis]
            )
        self._inverse = np.linalg.inv(kernel)

        self.label_angles_rad, jacobian = _label_angles(samples, screen, placement)
        misses_rad = (self.label_angles_rad + samples["pull_rad"] - samples["angles_rad"]).T
        self._solved_jacobian = self._inverse @ jacobian
        stiffness = placement_deviation(screen) ** -2
        covariance = np.linalg.inv(np.diag(stiffness) + (jacobian.transpose(0, 2, 1) @ self._solved_jacobian).sum(0))
        step = -covariance @ (np.einsum("anp,an->p", self._solved_jacobian, misses_rad) + stiffness * placement)
        super().__init__(screen, placement + step, variances)
        self.placement_covariance = covariance
        self.label_angles_rad += (jacobian @ step).T
        self._weights = (self._inverse @ (misses_rad + jacobian @ step)[..., None])[..., 0]
        self._spread_jacobian = self._solved_jacobian @ covariance
        precision = np.einsum("ann->an", self._inverse) - (self._spread_jacobian * self._solved_jacobian).sum(2)
        # Each sample as the others predict it: its label's miss, and the variance of the gaze, label noise aside.
        self.left_out_miss_rad = (self._weights / precision).T - samples["pull_rad"]
        self.left_out_rad2 = np.maximum(1 / precision - self._label_rad2, 1e-8).T
        self.leverage = 1 - precision * (self._label_rad2 + variances[:, -1:] * design.noise_rad2)

    def predict(self, row: Row) -> Prediction:
        prior = super().predict(row)
        similarity, variance_rad2 = (self._weighted_terms @ row["terms"][..., None])[..., 0], prior.variance_rad2
        looks = zip(self._design.centred_looks(row), self._design.looks, self._look_variances, strict=True)
        for centred, look, variance in looks:
            similarity += variance[:, None] * (look @ centred)
            variance_rad2 += variance * (centred @ centred)
        explained_rad2 = ((self._inverse @ similarity[..., None])[..., 0] * similarity).sum(1)
        return Prediction(
            prior.angles_rad + (similarity * self._weights).sum(1),
            variance_rad2 - explained_rad2,
            (similarity[:, None] @ self._solved_jacobian)[:, 0],
        )

    def better_log_variances(self, trusted: Array) -> Array:
        """One damped Newton step up the marginal likelihood, as the samples marked `trusted` see it."""
        design = self._design
        precision = self._inverse - self._spread_jacobian @ self._solved_jacobian.transpose(0, 2, 1)
        precision *= np.outer(trusted, trusted)
        weights = self._weights * trusted

        def by_group(per_term: Array) -> list[Array]:
            return [per_term[:, part].sum(1) for part in GROUPS.values()]

        used = by_group((weights[:, None] @ design.terms)[:, 0] ** 2)
        used += [((weights[:, None] @ gram)[:, 0] * weights).sum(1) for gram in (*design.grams, design.drift)]
        used += [(weights**2 * design.noise_rad2).sum(1)]
        expected = by_group(((precision @ design.terms) * design.terms).sum(1))
        expected += [precision.reshape(2, -1) @ gram.ravel() for gram in design.grams]
        expected += [
            np.einsum("amn,amn->a", precision, design.drift),
            np.einsum("ann,an->a", precision, design.noise_rad2),
        ]
        seen, due = np.transpose(used) * self.variances, np.transpose(expected) * self.variances
        stiffness = _LOG_VARIANCE_DEVIATION**-2
        gradient = (seen - due) / 2 - stiffness * self._log_variances
        return self._log_variances + np.clip(gradient / (0.4 * np.maximum(seen, due) + stiffness), -1, 1)


def targets_m(samples: Table, screen: Screen | None, placement: Array) -> Array:
    """(n, 3) in the optical frame."""
    if screen is None:
        return samples["target_m"]
    on_screen_m = placed(screen, placement).apply(samples["screen_m"])
    return np.where(samples["on_screen"][:, None], on_screen_m, samples["target_m"])


def _label_angles(samples: Table, screen: Screen | None, placement: Array) -> tuple[Array, Array]:
    """(n, 2), and their derivatives (2, n, 6) by the placement."""
    points_m, axes = targets_m(samples, screen, placement), samples["axes"]
    offsets_m = points_m - samples["position_m"]
    angles_rad = to_angles((offsets_m[:, None] @ axes)[:, 0])
    if screen is None:
        return angles_rad, np.zeros((2, len(angles_rad), 6))
    # Taken at the labels themselves, the derivatives would reward a screen so placed that the labels' scatter looks
    # small. So they are taken where the network's own rays meet the screen.
    read_rad = samples["angles_rad"] + np.median(angles_rad - samples["angles_rad"], axis=0)
    directions, pose = (axes @ from_angles(read_rad)[..., None])[..., 0], placed(screen, placement)
    normal = pose.rotation[:, 2]
    lengths_m = np.maximum((pose.position_m - samples["position_m"]) @ normal, 0.1) / np.maximum(
        directions @ normal, 0.3
    )
    per_metre = tangents(read_rad) @ axes.transpose(0, 2, 1) * (samples["on_screen"] / lengths_m)[:, None, None]
    met_m = samples["position_m"] + lengths_m[:, None] * directions
    return angles_rad, placement_jacobian(per_metre, met_m).transpose(1, 0, 2)
