"""The lids: two arches between the eye's corners. Arches and corners all follow the gaze, each by its own share."""

import math
from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from tools.eye_network.painted.brush import SIDE, Dice, bell, look_up, mix, step
from tools.eye_network.painted.view import View


@dataclass(frozen=True, eq=False)
class Lids:
    """Pictures of each pixel's distance from the parts of the eye."""

    over: Array  # the upper lid's edge
    under: Array  # the lower lid's edge
    beyond: Array  # the nearer corner, sideways
    over_crease: Array
    along: Array  # from 0 at the inner corner to 1 at the outer
    lift: Array  # of the upper lid above its place at a level gaze
    inner_corner: float

    @property
    def opening(self) -> Array:
        is_apart = self.over + self.under < -0.1
        return step(0.25, -0.25, np.maximum(np.maximum(self.over, self.under), self.beyond)) * is_apart


def random_lids(dice: Dice, view: View, is_flat: bool, closures: Array) -> Lids:
    (outward, up), down_deg, outward_deg = view.on_skin, view.down_deg, SIDE * view.aside_deg
    size = dice.about(0, 1)
    inner = dice.about(-13.4 if is_flat else -14.8, 0.8) - 0.3 * size
    outer = dice.about(14.2, 0.7) + 0.4 * size + dice.between(0, 0.03) * outward_deg
    along = np.clip((outward - inner) / (outer - inner), 1e-4, 1 - 1e-4)

    level, slant = dice.about(-3.5 if is_flat else -3.2, 0.85), dice.about(1.0 if is_flat else 0.3, 0.55)
    inner_height = level - slant - dice.between(0.01, 0.05) * down_deg
    outer_height = level + slant - dice.between(0.04, 0.1) * down_deg
    baseline, middle = mix(inner_height, outer_height, along) + dice.each_eye(0.12), (inner_height + outer_height) / 2

    def arch(peak_at: float, sharpness: float) -> Array:
        """From 0 at the corners to 1 at the peak, which goes a little way along with the iris."""
        skewed = along ** (math.log(0.5, peak_at) * np.exp(-0.004 * outward_deg))
        return (4 * skewed * (1 - skewed)) ** sharpness

    upper_arch = arch(dice.about(0.46 if is_flat else 0.5, 0.035), dice.between(0.65, 1.05))
    lower_arch = arch(dice.about(0.57, 0.035), dice.between(0.75, 1.2))
    smile = np.maximum(dice.each_shot(-0.5, dice.between(0.3, 1.3)), 0)
    top_at_rest = dice.about(2.8 if is_flat else 3.4, 0.45) + 0.5 * size
    top = top_at_rest - dice.between(0.16, 0.21) * down_deg - 0.3 * smile + dice.each_shot(0, 0.2) + dice.each_eye(0.15)
    bottom = dice.about(-5.3, 0.55) - 0.3 * size - dice.between(0.055, 0.095) * down_deg + smile
    bottom = bottom + dice.each_shot(0, 0.1)
    top = mix(np.maximum(top, bottom + 3), bottom, np.float32(closures)[..., None, None])

    fold = dice.between(-0.3, 1.8) if is_flat else dice.between(0.3, 5.5)
    crease_top = mix(top_at_rest, top, dice.between(0.5, 0.85)) + 0.6 * fold
    crease = baseline + dice.between(0.2, 0.7) * fold + (crease_top - middle) * upper_arch ** dice.between(0.7, 1)
    upper = np.minimum(baseline + (top - middle) * upper_arch, crease)  # a fold may hang over the lid
    lower = baseline + (bottom - middle) * lower_arch
    beyond = np.maximum(inner - outward, outward - outer)
    return Lids(up - upper, lower - up, beyond, up - crease, along, top - top_at_rest, inner)


def with_lids(skin: Array, eyeball: Array, light: Array, dice: Dice, view: View, lids: Lids, is_flat: bool) -> Array:
    """The skin with its creases and lashes, and the eyeball showing between the lids."""
    near = step(dice.between(1, 4), -1, lids.beyond)
    lashed = near * mix(dice.between(0.1, 0.8), 1, step(0.05, 0.6, lids.along))  # they thin out toward the nose
    make_up, rim = dice.sometimes(0.25, 0.3, 1), dice.between(0.3, 1.2)

    crease = bell(lids.over_crease, dice.between(0.4, 1)) * step(dice.between(2, 6), -3, lids.beyond)
    upper_lid = near * step(0.5, -0.5, lids.over_crease) * (lids.over > 0)
    lower_crease = near * bell(lids.under - dice.between(2.5, 5.5), dice.between(0.5, 1.5))
    lower_lid, wet_edge = near * bell(lids.under - 1.5, 1.5), near * bell(lids.under - rim / 2, 0.5)
    lower_roots = lashed * bell(lids.under - rim - 0.4, dice.between(0.4, 0.9) + 0.5 * make_up)
    upper_roots = lashed * bell(lids.over - 0.3, dice.between(0.5, 1.2) + make_up)
    for part, darkness in (
        (crease, dice.between(0.15, 0.7)),
        (upper_lid, dice.between(-0.2, 0.45)),
        (lower_crease, dice.sometimes(0.7, 0, 0.35)),
        (lower_lid, dice.between(-0.3, 0.1)),
        (wet_edge, dice.between(-0.6, 0.1)),
        (lower_roots, min(dice.between(0.05, 0.45) + 0.5 * make_up, 0.9)),
        (upper_roots, dice.between(0.55, 0.95)),
    ):
        skin = skin * (1 - darkness * part)
    picture = mix(skin, eyeball, lids.opening)

    outward, up = view.on_skin
    strands = look_up(dice.blotches(3, 110), outward * (1 - 0.06 * abs(lids.over)), up)
    # The upper lashes point at the camera, so they show above the lid's edge or hang below it.
    reach = dice.about(0 if is_flat else 1.5, 1) + 1.5 * make_up + 0.55 * lids.lift + 5 * view.head_up
    to_tip = lids.over / np.where(abs(reach) < 0.5, 0.5, reach)
    lashes = (dice.between(0.3, 0.9) + 0.3 * strands) * step(-0.3, 0, to_tip) * step(1.3, 0.2, to_tip)
    lower_lashes = (0.4 * make_up + dice.between(0, 0.2)) * (1 + strands) * bell(lids.under - rim - 1.5, 1.3)
    return mix(picture, 0.04 * light, lashed * np.maximum(lashes, lower_lashes).clip(0, 1))
