"""Every kind of label as a sample: a point, a Gaussian spread around it, and a weight that says if it is believed."""

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.table import Row, Table

# For each kind: how far the eye is from the label (degrees), and how often it is somewhere else altogether.
KINDS = {"dot": (0.15, 0.02), "reference": (0.5, 0.02), "target": (0.25, 0.05), "click": (0.6, 0.1)}
ELSEWHERE_RAD = 0.25  # how far off that is
MOVE_RAD2 = np.radians(4.0) ** 2  # until the labels after it say how large a move was


def new_sample(described: Row, point_m: Array, on_screen: bool, deviation_deg: float, stray_share: float) -> Row:
    """`point_m` is on the stated screen if `on_screen`, else in the optical frame."""
    return described | {
        "on_screen": np.array(on_screen),
        "screen_m": point_m * on_screen,
        "target_m": point_m * (not on_screen),
        "label_rad2": np.full(2, np.radians(deviation_deg) ** 2),
        "pull_rad": np.zeros(2),  # a saliency map's label stands this far from its point
        "stray_share": np.array(stray_share),
        "weight": np.array(1.0),
        "since_rad2": np.array(0.0),  # how far the person's offset may have drifted since
        "move_rad2": np.array(MOVE_RAD2),  # how large the move just before it was, should there have been one
        "label_reach": np.array(1.0),  # how many times past the screen other labels ran at the time
        "watched": np.array(False),
        "is_of_this_run": np.array(True),
    }


def belief(samples: Table | Row, miss_rad: Array, gaze_rad2: Array) -> Array:
    """The weight of labels that miss by this much: the chance that they were looked at, less for a wide miss."""
    variance_rad2, share = gaze_rad2 + samples["label_rad2"], samples["stray_share"]
    surprise = (miss_rad**2 / variance_rad2).sum(-1)
    looked = (1 - share) * (1 + surprise / 8) ** -5 / np.sqrt(variance_rad2.prod(-1))  # Student's t, 8 degrees
    stray_rad2 = variance_rad2 + ELSEWHERE_RAD**2
    strayed = share * (1 + (miss_rad**2 / stray_rad2).sum(-1) / 8) ** -5 / np.sqrt(stray_rad2.prod(-1))
    chance = looked / (looked + strayed)
    # Doubt adds to the label's variance as much as its miss could explain.
    doubt_rad2 = (1 - chance) / chance * variance_rad2.mean(-1) * (1 + surprise / 4)
    return np.maximum(1 / (1 + doubt_rad2 / samples["label_rad2"].mean(-1)), 1e-6)
