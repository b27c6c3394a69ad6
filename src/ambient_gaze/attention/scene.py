"""How probable it is that each region is the one looked at, given a gaze ray and its covariance.

A bundle of rays covers the gaze's Gaussian, and each gives its weight to the region that it sees. A prior then
makes up for size: people look at a small thing far more often than at an equally small patch of nothing.
"""

from collections.abc import Mapping

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.attention.regions import OPTICAL, Regions, Solid
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen

_RAYS, _REACH = 512, 4.0  # a sunflower of evenly spread rays, out to four standard deviations
_RADII = _REACH * np.sqrt((np.arange(_RAYS) + 0.5) / _RAYS)
_TURNS = np.arange(_RAYS) * np.pi * (3 - np.sqrt(5))
_OFFSETS = _RADII * np.array([np.cos(_TURNS), np.sin(_TURNS)])
_WEIGHTS = np.exp(-(_RADII**2) / 2) / np.exp(-(_RADII**2) / 2).sum()
_SPACING = _REACH * np.sqrt(np.pi / _RAYS)
_TOUCHING_M = 1e-4


class Scene:
    """The regions, each placed in the optical frame once the pose of its own frame is known."""

    def __init__(self, regions: Regions, screen: Screen | None) -> None:
        self.regions = regions
        self._local = {name: solid for name, region in regions.items() if (solid := region.solid(screen))}
        self.solids: dict[str, Solid] = {}
        self.place(OPTICAL, Pose(np.eye(3), np.zeros(3)))

    @property
    def unplaced(self) -> list[str]:
        return [name for name in self.regions if name not in self.solids]

    def place(self, frame: str, pose: Pose | None) -> None:
        """Say where `frame` now stands in the optical frame, or that this is no longer known."""
        for name, solid in self._local.items():
            if self.regions[name].frame == frame:
                if pose is None:
                    self.solids.pop(name, None)
                else:
                    self.solids[name] = Solid(pose @ solid.pose, solid.half_size_m, solid.is_sphere)
        self._names = list(self.solids)
        self._centres_m = np.array([solid.pose.position_m for solid in self.solids.values()]).reshape(-1, 3)
        self._bounds_m = np.array([np.linalg.norm(solid.half_size_m) for solid in self.solids.values()])

    def probabilities(self, gaze: Gaze, pull_deg: float) -> Mapping[str, float]:
        result = dict.fromkeys(self.regions, 0.0)
        variances, axes = np.linalg.eigh(gaze.direction_covariance)
        deviations_rad = np.sqrt(np.maximum(variances[1:], 1e-12))
        offsets_m = self._centres_m - gaze.origin_m
        distances_m = np.maximum(np.linalg.norm(offsets_m, axis=1), _TOUCHING_M)
        aside_m = np.linalg.norm(offsets_m - distances_m[:, None] * gaze.direction, axis=1)
        near = np.flatnonzero(aside_m < 2 * self._bounds_m + (_REACH + 1) * deviations_rad[1] * distances_m)
        if not len(near):
            return result

        rays = unit(gaze.direction + _OFFSETS.T @ (axes[:, 1:] * deviations_rad).T).T
        least_m = _SPACING * deviations_rad[1] * distances_m  # so that no region slips between the rays
        crossings = [_cross(self.solids[self._names[index]], gaze.origin_m, rays, least_m[index]) for index in near]
        entries_m, exits_m, areas_m2 = (np.array(column) for column in zip(*crossings, strict=True))
        areas_sr = np.maximum(areas_m2 / distances_m[near] ** 2, 1e-12)
        # A ray sees what it meets before it first leaves a region. Of nested regions, the smallest is meant.
        seen = np.isfinite(entries_m) & (entries_m <= exits_m.min(0) + _TOUCHING_M)
        winners = np.where(seen.any(0), np.where(seen, areas_sr[:, None], np.inf).argmin(0), len(near))
        odds = np.bincount(winners, _WEIGHTS, len(near) + 1)
        odds[:-1] *= np.maximum(1, np.radians(pull_deg) ** 2 / areas_sr)
        result.update(zip((self._names[index] for index in near), (odds[:-1] / odds.sum()).tolist(), strict=True))
        return result


def _cross(solid: Solid, origin_m: Array, rays: Array, least_m: float) -> tuple[Array, Array, float]:
    """How far along each of the rays (3, n) it enters and leaves the solid (inf for a miss), and the area in view."""
    start_m = (origin_m - solid.pose.position_m) @ solid.pose.rotation
    along = solid.pose.rotation.T @ rays
    half_m = np.where(solid.half_size_m > 0, np.maximum(solid.half_size_m, least_m), 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        if solid.is_sphere:
            middle_m = -start_m @ along
            chord_m = np.sqrt(middle_m**2 - start_m @ start_m + half_m[0] ** 2)
            entry_m, exit_m, area_m2 = middle_m - chord_m, middle_m + chord_m, np.pi * half_m[0] ** 2
        else:
            low_m, high_m = (-half_m - start_m)[:, None] / along, (half_m - start_m)[:, None] / along
            entry_m, exit_m = np.minimum(low_m, high_m).max(0), np.maximum(low_m, high_m).min(0)
            faces_m2 = 4 * half_m[[1, 2, 0]] * half_m[[2, 0, 1]]
            area_m2 = faces_m2 @ np.abs(start_m) / max(float(np.linalg.norm(start_m)), _TOUCHING_M)
    hit = (entry_m <= exit_m) & (exit_m > 0)
    return np.where(hit, entry_m, np.inf), np.where(hit, exit_m, np.inf), float(area_m2)
