"""Label refinement, outlier rejection and pruning (thesis section 3.3.2). Lengths are in the screen's mean side."""

from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.manifold.interpolation import interpolation_weights, log_reliability

THESIS_PX = 1 / np.sqrt(1280 * 1024)
REFINING_RADIUS = 300 * THESIS_PX  # τ_g
CLICK_DEVIATION = 50 * THESIS_PX  # ς_q
PRUNING_RADIUS = 30 * THESIS_PX  # τ_r
OUTLIER_DISTANCE = 250 * THESIS_PX  # the bound on √d_g, which the thesis does not give
MOST_NEIGHBOURS = 7  # within τ_g; the triangles to try grow with the cube of this
_TRIPLES = np.array(list(combinations(range(MOST_NEIGHBOURS), 3)))


def enclosing_triangles(clicks: Array) -> tuple[Array, Array]:
    """Every triangle of nearby other clicks that encloses a click: whose it is (t,), and its corners (t, 3)."""
    count = len(clicks)
    near = KDTree(clicks).query(clicks, MOST_NEIGHBOURS + 1, distance_upper_bound=REFINING_RADIUS)[1][:, 1:]
    spokes = np.vstack([clicks, [np.nan, np.nan]])[near] - clicks[:, None]
    spokes[near == np.arange(count)[:, None]] = np.nan  # among clicks on one spot, any may come first
    turns = spokes[:, :, None, 0] * spokes[:, None, :, 1] - spokes[:, :, None, 1] * spokes[:, None, :, 0]
    sides = turns[:, _TRIPLES, np.roll(_TRIPLES, -1, axis=1)]
    owners, triples = np.nonzero(((sides >= 0).all(2) | (sides <= 0).all(2)) & (sides != 0).any(2))
    return owners, near[owners[:, None], _TRIPLES[triples]]


def refine(looks: Array, clicks: Array, labels: Array) -> tuple[Array, Array]:
    """Each sample's refined label (3.11), and how far its click is from the pure interpolation (3.13), or NaN."""
    owners, corners = enclosing_triangles(clicks)
    differences = looks[corners] - looks[owners, None]
    weights, squared_errors = interpolation_weights(differences @ differences.transpose(0, 2, 1))
    shifts = np.einsum("tk,tkj->tj", weights, labels[corners]) - clicks[owners]
    reliability = np.exp(log_reliability(squared_errors))
    trust = reliability * np.exp(-(shifts**2).sum(1) / (2 * CLICK_DEVIATION**2))  # r_i q_i (3.12)

    def mean_shift(shares: Array, click_share: float) -> Array:
        sums = np.zeros((len(clicks), 3))
        np.add.at(sums, owners, np.column_stack([shifts * shares[:, None], shares]))
        with np.errstate(invalid="ignore"):
            return sums[:, :2] / (click_share + sums[:, 2:])

    return clicks + mean_shift(trust, 1.0), np.linalg.norm(mean_shift(reliability, 0.0), axis=1)


def survivors(labels: Array, misses: Array) -> Array:
    """Which samples are neither outliers nor crowded out by one that agrees better with its surroundings."""
    kept = np.ones(len(labels), bool)
    known = np.nan_to_num(misses, nan=OUTLIER_DISTANCE)
    if known.max() > OUTLIER_DISTANCE:
        kept[known.argmax()] = False  # one at a time, since an outlier makes its neighbours look wrong too
    for older, newer in sorted(KDTree(labels).query_pairs(PRUNING_RADIUS)):
        if kept[older] and kept[newer]:
            kept[newer if known[newer] > known[older] else older] = False
    return kept
