"""Saliency as evidence: a fixation's label is a whole map, narrowed by where the eyes roughly point."""

import cv2
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.gaze.fused.posterior import Posterior
from ambient_gaze.gaze.fused.table import Table
from ambient_gaze.geometry.screen import Screen

MAP_COLUMNS, MAP_ROWS = 48, 27
UNEXPLAINED = 0.15  # the share of fixations that a map has nothing to do with
CUT_CORRELATION, CUT_DELAY_NS = 0.6, 300_000_000
STATIC_NS = 5_000_000_000  # by then a picture has been looked over, and the eyes go their own way
CENTRE_BIAS_POWER = 0.9  # left in, the usual map would count once for every fixation and flatten the gain
ON_THE_MAP_RAD2 = np.radians(1.0) ** 2


class Maps:
    """Turns the screen's saliency into likelihoods, and knows when it says nothing about the eyes."""

    def __init__(self) -> None:
        self._values: Array | None = None
        self._density = np.ones((MAP_ROWS, MAP_COLUMNS), np.float32)
        across, down = np.meshgrid(np.linspace(-1, 1, MAP_COLUMNS), np.linspace(-1, 1, MAP_ROWS))
        centre = np.exp(-(across**2 + down**2) / (2 * 0.45**2))
        self._usual, self._count = UNEXPLAINED + (1 - UNEXPLAINED) * centre / centre.mean(), 30
        self._changed_ns = self._cut_ns = 0

    def density(self, saliency: SaliencyMap, stamp_ns: int) -> Array | None:
        """Where fixations fall at this moment, with a mean of one; None if the screen is blank, static or just cut."""
        values = saliency.values
        if not values.any():
            return None
        if self._values is None or (values is not self._values and not np.array_equal(values, self._values)):
            small = cv2.resize(values, (MAP_COLUMNS, MAP_ROWS), interpolation=cv2.INTER_AREA)
            density = UNEXPLAINED + (1 - UNEXPLAINED) * small / small.mean()
            likeness = cv2.matchTemplate(density, self._density, cv2.TM_CCOEFF_NORMED).item()
            self._cut_ns = stamp_ns if likeness < CUT_CORRELATION else self._cut_ns
            self._values, self._density, self._changed_ns = values, density, stamp_ns
        settled = abs(stamp_ns - self._cut_ns) >= CUT_DELAY_NS
        return self._density if settled and abs(stamp_ns - self._changed_ns) <= STATIC_NS else None

    def likelihood(self, density: Array) -> tuple[Array, Array]:
        """A fixation's map as a likelihood, and as a ratio to the usual map (the centre bias of the thesis's 4.6)."""
        self._count = min(self._count + 1, 500)
        self._usual = self._usual + (density - self._usual) / self._count
        return density / self._usual**CENTRE_BIAS_POWER, density / self._usual


def match_maps(samples: Table, maps: Array, posterior: Posterior) -> Table:
    """Expectation propagation: give each watched sample the Gaussian label that moves its estimate as its map does."""
    rows, placement, screen = samples["watched"], posterior.placement, posterior.placement.stated
    assert screen is not None
    angles_rad = (posterior.label_angles_rad - posterior.left_out_miss_rad)[rows]
    variance_rad2 = posterior.left_out_rad2[rows] + ON_THE_MAP_RAD2
    points_px, px_per_rad = placement.hits(samples["position_m"][rows], samples["axes"][rows], angles_rad)
    variance_px2 = (px_per_rad**2 @ variance_rad2[..., None])[..., 0]
    _, shift_px, narrowed_px2 = tilt(maps, screen, points_px, variance_px2)
    gain = np.clip(1 - narrowed_px2 / variance_px2, 0.08, 0.95)
    shift_rad = np.linalg.solve(px_per_rad, shift_px[..., None])[..., 0]
    # Labels move halfway, in natural parameters, since all move at once.
    old_precision, precision = 1 / samples["label_rad2"][rows], 1 / (variance_rad2 * (1 / gain - 1) + ON_THE_MAP_RAD2)
    old_pull_rad = samples["pull_rad"][rows] + posterior.left_out_miss_rad[rows]
    matched = {name: samples[name].copy() for name in ("screen_m", "point_m", "pull_rad", "label_rad2")}
    matched["screen_m"][rows] = screen.to_metres(points_px)
    matched["point_m"][rows] = placement.desk.pose(screen).apply(placement.desk.size * matched["screen_m"][rows])
    matched["pull_rad"][rows] = (old_precision * old_pull_rad + precision * shift_rad / gain) / (
        old_precision + precision
    )
    matched["label_rad2"][rows] = 2 / (old_precision + precision)
    return matched


def tilt(maps: Array, screen: Screen, points_px: Array, variance_px2: Array) -> tuple[Array, Array, Array]:
    """Each Gaussian times its map: the total (n,), the mean's shift (n, 2) and the variance (n, 2)."""
    moments = []
    for axis, cells in enumerate((MAP_COLUMNS, MAP_ROWS)):
        cell_px, variance = screen.size_px[axis] / cells, variance_px2[:, axis, None]
        offsets_px = (np.arange(cells) + 0.5) * cell_px - points_px[:, axis, None]
        bell = np.exp(-(offsets_px**2) / (2 * variance)) * cell_px / np.sqrt(2 * np.pi * variance)
        moments.append(np.stack([bell, bell * offsets_px, bell * offsets_px**2], axis=1))
    # Off the screen the likelihood is level, at the map's floor; a Gaussian's own moments are known.
    floor = maps.min((1, 2)).astype(float)
    sums = moments[1] @ (maps - floor[:, None, None]) @ moments[0].transpose(0, 2, 1)
    total = sums[:, 0, 0] + floor
    shift_px = np.c_[sums[:, 0, 1], sums[:, 1, 0]] / total[:, None]
    squares_px2 = (np.c_[sums[:, 0, 2], sums[:, 2, 0]] + floor[:, None] * variance_px2) / total[:, None]
    return total, shift_px, squares_px2 - shift_px**2
