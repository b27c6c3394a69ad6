"""A person's two eyes point a few degrees apart, so the network's reading shifts when one of them shuts.

No label is needed to learn by how much: a sample's crops are read again with each eye blanked in turn.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import EYE_WIDTH_PX, MEAN_GREY, Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.fused.table import Table

Reader = Callable[[Eyes], Reading]
SAMPLES_TO_TRY = 24  # more would only cost time
UNMEASURED = np.full((2, 2), np.nan)


def measured_shifts_rad(reading: Reading, read: Reader) -> Array:
    """(2, 2): for each eye, how the angles change without it."""
    shifts_rad = UNMEASURED.copy()
    for eye in range(2) if reading.is_read.all() else ():
        image = reading.eyes.image.copy()
        image[:, eye * EYE_WIDTH_PX : (eye + 1) * EYE_WIDTH_PX] = MEAN_GREY
        without = read(replace(reading.eyes, image=image))
        if without.is_read[1 - eye] and not without.is_read[eye]:
            shifts_rad[eye] = without.angles_rad - reading.angles_rad
    return shifts_rad


def usual_shifts_rad(samples: Table) -> Array:
    """(2, 2): the mean of those that were measured, or zero."""
    shifts_rad = samples["one_eye_shifts_rad"]
    return np.nansum(shifts_rad, axis=0) / np.maximum(np.isfinite(shifts_rad).sum(0), 1)


def as_with_both_eyes_rad(described: Table, shifts_rad: Array) -> Array:
    return described["angles_rad"] - ~described["is_read"] @ shifts_rad
