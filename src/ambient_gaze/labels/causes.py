"""Likely causes of labels that teach nothing, as far as they show without the eyes, in words for users."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.fates import Fate

GENERAL_CAUSES = "labels made without looking, display scaling, y upward, a mirrored picture, or a clock"
SCALINGS = (1.1, 1.25, 1.5, 1.75, 2.0, 2.25, 2.5, 3.0, 4.0)  # that desktops offer
FEWEST_OFF_SCREEN, LEAST_SHARE_OFF_SCREEN = 3, 0.15  # a scaling of 1.1 puts 17% of the points there
EDGE_SHARE = 0.02  # of the screen: a point this little off it only missed its edge
LEAST_OFFSET_SAID_NS = 200_000_000  # a smaller one may be only the eyes' lead over the hand
_CAUSES = {
    Fate.DISBELIEVED: GENERAL_CAUSES,
    Fate.NO_NUMBER: "the sender gives NaN or infinity",
    Fate.WRONG_UNIT: "give pixels for a point on the screen, not fractions of it, and give metres for a target",
    Fate.NO_SCREEN: "no screen is known; name one with `screen`",
    Fate.OTHER_COORDINATES: "display scaling, or another origin than the screen's top left",
    Fate.NO_FRAME: "the camera stalls, or the stamps are on a clock that cannot be matched to the camera's",
    Fate.AFTER_THE_END: "the table's times are on another clock, or not in seconds",
    Fate.PICTURE: "the only face in view never changes, so it is a photograph or the camera is frozen",
    Fate.NO_FACE: "the camera does not see the person who makes them",
    Fate.BLINK: "the eyes look shut; check the light, and that the camera is not far above them",
    Fate.EYES_HIDDEN: "the eyes are hidden, as by sunglasses or glare",
    Fate.OTHER_PERSON: "the camera follows someone else by the time they arrive",
    Fate.DECLINED: "this method does not learn from such labels",
}


@dataclass(frozen=True)
class CoordinateFault:
    cause: str
    scaling: float = 1.0  # how many times too large the points are


def cause_of_loss(fate: Fate, screen: Screen | None) -> str:
    if fate == Fate.OFF_SCREEN:
        size = f"{screen.width_px}x{screen.height_px} " if screen else ""
        return f"they are not pixels of the {size}screen: check display scaling, and which monitor they are from"
    return _CAUSES[fate]


def coordinate_fault(points_px: Array, screen: Screen) -> CoordinateFault | None:
    """What the points (n, 2) that lie off the screen tell of the coordinates that all are in, if anything."""
    shares = points_px / screen.size_px
    before, beyond = shares < -EDGE_SHARE, shares > 1 + EDGE_SHARE
    if (before | beyond).any(1).sum() < max(FEWEST_OFF_SCREEN, LEAST_SHARE_OFF_SCREEN * len(shares)):
        return None
    if _on_both_sides(before) and not beyond.any():
        return CoordinateFault("their origin is in the middle of the screen; count pixels from its top left")
    if (shares[:, 1] <= 0).all():
        return CoordinateFault("y runs upward, or they are from a monitor above; count y down from the screen's top")
    if _on_both_sides(beyond) and not before.any():
        reach = float(np.quantile(shares.max(1), 0.95))
        scaling = next((each for each in SCALINGS if each >= 0.99 * reach), reach)
        size = f"{screen.width_px}x{screen.height_px}"
        cause = f"display scaling, of about {100 * scaling:.0f}%; give labels in the pixels of the {size} screen"
        return CoordinateFault(cause, scaling)
    return None  # those of another monitor do not make the others wrong


def _on_both_sides(is_off: Array) -> bool:
    """Whether some points are off in x alone and others in y alone. Another monitor lies on only one side."""
    return bool((is_off & ~is_off[:, ::-1]).any(0).all())


def clock_finding(offset_ns: int) -> str:
    if abs(offset_ns) < LEAST_OFFSET_SAID_NS:
        return ""
    seconds = abs(offset_ns) / 1e9
    amount = f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))
    return f"the camera's clock is {amount} {'ahead of' if offset_ns > 0 else 'behind'} the labels' clock"
