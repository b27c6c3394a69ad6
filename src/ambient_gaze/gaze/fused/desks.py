"""The desks at which labels may have been made: the stated one, and the ways in which a statement is often wrong."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import product

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import BEZEL_M, Screen

MIRROR = np.array([-1.0, 1.0, 1.0])
USUAL_TILT_DEG = 5.0  # toward the screen's middle, for a camera above or below it
# For each side: across and down from the screen's middle in half screens, and how common it is among wrong statements.
SIDES = {
    "above the screen": (0, -1, 0.25),
    "below the screen": (0, 1, 0.4),
    "to the left of the screen": (-1, 0, 0.1),
    "to the right of the screen": (1, 0, 0.1),
    "in front of the screen's middle": (0, 0, 0.03),
    "at the screen's top left": (-1, -1, 0.03),
    "at the screen's top right": (1, -1, 0.03),
    "at the screen's bottom left": (-1, 1, 0.03),
    "at the screen's bottom right": (1, 1, 0.03),
}
# How common each mistake is. These are judgements, and a few labels outweigh them.
SIZES = {1.0: 1.0, 0.18: 0.002, 0.25: 0.002, 0.35: 0.003, 0.5: 0.005, 0.7: 0.003, 1.4: 0.003, 2.0: 0.003, 2.8: 0.001}
WRONG_SIDE, WRONG_SIDE_GIVEN_WRONG_SIZE = 0.02, 0.7
MIRRORED, Y_UPWARD = 0.02, 0.005
LABEL_SCALES = {1.25: 0.003, 1.5: 0.003, 1.75: 0.001, 2.0: 0.003, 2.5: 3e-4, 3.0: 3e-4}
LABEL_SCALES |= {1 / scale: 1e-4 for scale in LABEL_SCALES}  # these seldom come without labels off the screen
FILLING_MARGIN, FILLING_ODDS = 0.18, 100.0
OVERSHOOTING_MARGIN, OVERSHOOTING_ODDS = 0.1, 1e5


@dataclass(frozen=True)
class Desk:
    """How a desk differs from the stated one. The defaults say that it does not."""

    side: str | None = None  # the camera's, from SIDES
    size: float = 1.0  # the screen's. A lens that is twice as long as assumed looks the same as a size of a half.
    mirrored: bool = False  # the camera's pictures are
    y_upward: bool = False  # the labels count from the bottom
    label_scale: float = 1.0  # screen pixels to a unit of the labels

    @property
    def furniture(self) -> "Desk":
        """The camera and the screen, without the mistakes in the labels."""
        return Desk(self.side, self.size, self.mirrored)

    @property
    def flip(self) -> Array:
        """Takes vectors from the optical frame to the frame that the pictures show, and back."""
        return MIRROR if self.mirrored else np.ones(3)

    def screen(self, stated: Screen) -> Screen:
        size_m = self.size * np.array([stated.width_m, stated.height_m])
        camera_m = self.size * stated.camera_position_m
        if self.side:
            camera_m = np.r_[size_m / 2 + np.array(SIDES[self.side][:2]) * (size_m / 2 + self.size * BEZEL_M), 0]
        tilt_deg = stated.camera_tilt_deg
        if tilt_deg is None:
            tilt_deg = -USUAL_TILT_DEG * (SIDES[self.side][1] if self.side else -1)
        return Screen(stated.width_px, stated.height_px, size_m[0], size_m[1], tuple(camera_m), tilt_deg)

    def pose(self, stated: Screen) -> Pose:
        """Of `screen`, in the frame that the pictures show: in a mirror its axes are left-handed."""
        return Pose(np.diag(self.flip), np.zeros(3)) @ self.screen(stated).pose()

    def meant_m(self, stated: Screen, points_m: Array) -> Array:
        """Labels (..., 3) on the stated screen, with their mistakes undone."""
        if self.y_upward:
            points_m = points_m * [1, -1, 1] + [0, stated.height_m, 0]
        return self.label_scale * points_m


@dataclass(frozen=True, eq=False)
class Extent:
    """Of the labels so far on the stated screen, and how many times past it those reached that were off it."""

    least_m: Array = field(default_factory=lambda: np.full(2, np.inf))
    greatest_m: Array = field(default_factory=lambda: np.full(2, -np.inf))
    reach: float = 1.0

    def including(self, point_m: Array, reach: float) -> "Extent":
        reach = reach if reach > 1 else self.reach
        return Extent(np.minimum(self.least_m, point_m), np.maximum(self.greatest_m, point_m), reach)


class Desks:
    """Every desk that is considered, the stated one first, and where each puts a label."""

    def __init__(self, stated: Screen | None) -> None:
        chances = _chances(stated) if stated else {Desk(): 1.0, Desk(mirrored=True): MIRRORED}
        self.stated, self.all = stated, list(chances)
        self.log_chances = np.log(np.array(list(chances.values())) / sum(chances.values()))
        self.flips = np.array([desk.flip for desk in self.all])
        self.furniture = np.array([self.all.index(desk.furniture) for desk in self.all])
        if stated:
            corners_m = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]])  # each desk's map is affine, so these fix it
            mapped_m = np.array(
                [desk.pose(stated).apply(desk.size * desk.meant_m(stated, corners_m)) for desk in self.all]
            )
            self._origins_m, self._sides = mapped_m[:, 0], mapped_m[:, 1:] - mapped_m[:, :1]
            self._size_m = np.array([stated.width_m, stated.height_m])
            self._areas_m2 = np.cross(self._sides[:, 0], self._sides[:, 1]) * self._size_m.prod()
            self._label_scales = np.array([desk.label_scale for desk in self.all])

    def points_m(self, screen_m: Array, which: Array | slice = slice(None)) -> Array:
        """(n, 3) in the frame that the pictures show: one label at n desks, or n labels at one desk each."""
        return self._origins_m[which] + (screen_m[..., None, :2] @ self._sides[which])[:, 0]

    def solid_angles(self, screen_m: Array, offsets_m: Array) -> Array:
        """At each desk, the solid angle over which labels would lie if the eyes had nothing to do with them.

        `offsets_m` lead from the eyes to the label. The result is zero at a desk that puts the label off the screen.
        """
        solid_angles = np.abs((self._areas_m2 * offsets_m).sum(1)) / (offsets_m**2).sum(1) ** 1.5
        return solid_angles * (self._label_scales * (screen_m[:2] / self._size_m).max() <= 1.01)

    def log_odds_of_extent(self, extent: Extent) -> Array:
        """A display scaling shows in how far the labels reach: past the screen, or just to where it would end.

        A window can have the second shape too, but seldom does.
        """
        scales = self._label_scales
        least, greatest = extent.least_m / self._size_m, extent.greatest_m / self._size_m
        fills = (scales > 1) & (np.maximum(scales * least.max(), 1 - scales * greatest.min()) < FILLING_MARGIN)
        overshoots = (scales < 1) & (extent.reach > 1) & (np.abs(scales * extent.reach - 1) < OVERSHOOTING_MARGIN)
        return np.log(FILLING_ODDS) * fills + np.log(OVERSHOOTING_ODDS) * overshoots


@lru_cache(maxsize=4)
def desks_for(stated: Screen | None) -> Desks:
    return Desks(stated)


def _chances(stated: Screen) -> dict[Desk, float]:
    def is_as_stated(side: str) -> bool:
        apart_m = Desk(side).screen(stated).camera_position_m - stated.camera_position_m
        return bool(np.linalg.norm(apart_m[:2]) < stated.height_m / 4)

    chances = {}
    sides = [None, *(side for side in SIDES if not is_as_stated(side))]
    for size, side, mirrored in product(SIZES, sides, (False, True)):
        wrong_side = WRONG_SIDE if size == 1 else WRONG_SIDE_GIVEN_WRONG_SIZE
        of_side = wrong_side * SIDES[side][2] if side else 1 - wrong_side
        chances[Desk(side, size, mirrored)] = SIZES[size] * of_side * (MIRRORED if mirrored else 1)
    for desk in (Desk(), Desk(mirrored=True)):
        chances[replace(desk, y_upward=True)] = chances[desk] * Y_UPWARD
    return chances | {Desk(label_scale=scale): chances[Desk()] * chance for scale, chance in LABEL_SCALES.items()}
