"""What becomes of a label."""

from enum import Enum

import numpy as np

from ambient_gaze.datatypes.label import Label
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.units import in_wrong_unit


class Fate(Enum):
    """Each value follows a count, as in "3 off the screen"."""

    LEARNED = "learned"
    COMPARED = "only compared while frozen"
    DISBELIEVED = "disbelieved"
    NO_NUMBER = "with no finite coordinates"
    WRONG_UNIT = "in another unit"
    NO_SCREEN = "with no screen"
    OFF_SCREEN = "off the screen"
    OTHER_COORDINATES = "withheld for their coordinates"
    NO_FRAME = "with no frame at that time"
    NO_FACE = "with no face"
    BLINK = "in a blink"
    EYES_HIDDEN = "with hidden eyes"
    PICTURE = "with only a picture in view"
    OTHER_PERSON = "from another person"
    DECLINED = "of no use to the method"
    AFTER_THE_END = "after the last frame"

    @property
    def is_loss(self) -> bool:
        return self not in (Fate.LEARNED, Fate.COMPARED)


def fault_of(label: Label, screen: Screen | None) -> Fate | None:
    """Why no frame could make this label of use, if so."""
    if not np.isfinite(label.point).all():
        return Fate.NO_NUMBER
    if in_wrong_unit(label.point):
        return Fate.WRONG_UNIT
    if label.kind == "target":
        return None
    if screen is None:
        return Fate.NO_SCREEN
    return None if ((label.point >= 0) & (label.point <= screen.size_px)).all() else Fate.OFF_SCREEN
