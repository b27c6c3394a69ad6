"""How probable it is that each region is the one looked at, given a gaze ray and its covariance.

A bundle of rays covers the gaze's Gaussian, and each gives its weight to the region that it sees. A prior then
makes up for size: people look at a small thing far more often than at an equally small patch of nothing. An
area of a screen is no such thing: it gets the share of the Gaussian that falls on it, and no more.
"""

from collections.abc import Mapping

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.attention.regions import OPTICAL, SCREEN, Regions, Solid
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
        self._areas = {name for name, solid in self._local.items() if _is_area(regions[name].frame, solid, screen)}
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
        solids, self._names = self.solids.values(), list(self.solids)
        self._rotations = np.array([solid.pose.rotation for solid in solids]).reshape(-1, 3, 3)
        self._centres_m = np.array([solid.pose.position_m for solid in solids]).reshape(-1, 3)
        self._halves_m = np.array([solid.half_size_m for solid in solids]).reshape(-1, 3)
        self._spheres = np.array([solid.is_sphere for solid in solids], bool)
        self._is_area = np.array([name in self._areas for name in self._names], bool)
        self._bounds_m = np.linalg.norm(self._halves_m, axis=1)

    def probabilities(self, gaze: Gaze, pull_deg: float) -> Mapping[str, float]:
        result = dict.fromkeys(self.regions, 0.0)
        variances, axes = np.linalg.eigh(gaze.direction_covariance)
        deviations_rad = np.sqrt(np.maximum(variances[1:], 1e-12))
        offsets_m = self._centres_m - gaze.origin_m
        distances_m = np.maximum(np.linalg.norm(offsets_m, axis=1), _TOUCHING_M)
        aside_rad = np.arccos(np.clip(offsets_m @ gaze.direction / distances_m, -1, 1))
        radii_rad = np.where(self._bounds_m < distances_m, np.pi / 2 * self._bounds_m / distances_m, np.pi)  # or less
        near = np.flatnonzero(aside_rad < radii_rad + _REACH * deviations_rad[1])
        if not len(near):
            return result

        rays = unit(gaze.direction + _OFFSETS.T @ (axes[:, 1:] * deviations_rad).T).T
        rotations, halves_m, spheres = self._rotations[near], self._halves_m[near], self._spheres[near]
        least_m = _SPACING * deviations_rad[1] * distances_m[near, None]  # so that no object slips between the rays
        is_object = ~self._is_area[near]
        halves_m = np.where(is_object[:, None], np.maximum(halves_m, least_m), halves_m)
        eyes_m = -(offsets_m[near, None] @ rotations)[:, 0]  # in each solid's own frame
        entries_m, exits_m = _crossings_m(eyes_m, rotations.transpose(0, 2, 1) @ rays, halves_m, spheres)
        faces_m2 = 4 * halves_m[:, [1, 2, 0]] * halves_m[:, [2, 0, 1]] * np.abs(eyes_m) / distances_m[near, None]
        areas_m2 = np.where(spheres, np.pi * halves_m[:, 0] ** 2, faces_m2.sum(1))
        areas_sr = np.maximum(areas_m2 / distances_m[near] ** 2, 1e-12)
        # A ray sees what it meets before it first leaves a region. Of nested regions, the smallest is meant.
        seen = np.isfinite(entries_m) & (entries_m <= exits_m.min(0) + _TOUCHING_M)
        winners = np.where(seen.any(0), np.where(seen, areas_sr[:, None], np.inf).argmin(0), len(near))
        odds = np.bincount(winners, _WEIGHTS, len(near) + 1)
        odds[:-1] *= np.where(is_object, np.maximum(1, np.radians(pull_deg) ** 2 / areas_sr), 1)
        result.update(zip((self._names[index] for index in near), (odds[:-1] / odds.sum()).tolist(), strict=True))
        return result


def _is_area(frame: str, solid: Solid, screen: Screen | None) -> bool:
    """A rectangle, or another shape that is centred on the screen's picture."""
    if frame != SCREEN or screen is None:
        return False
    x_m, y_m, z_m = solid.pose.position_m
    is_on_picture = 0 <= x_m <= screen.width_m and 0 <= y_m <= screen.height_m and abs(z_m) <= solid.half_size_m[2]
    return bool(is_on_picture or solid.half_size_m[2] == 0)


def _crossings_m(starts_m: Array, along: Array, halves_m: Array, spheres: Array) -> tuple[Array, Array]:
    """How far along the rays (solids, 3, rays) from `starts_m` each solid is entered and left; inf for a miss."""
    with np.errstate(divide="ignore", invalid="ignore"):
        low_m, high_m = (-halves_m - starts_m)[..., None] / along, (halves_m - starts_m)[..., None] / along
        entries_m, exits_m = np.minimum(low_m, high_m).max(1), np.maximum(low_m, high_m).min(1)
        middles_m = -(starts_m[spheres, None] @ along[spheres])[:, 0]
        chords_m = np.sqrt(middles_m**2 + (halves_m[spheres, 0] ** 2 - (starts_m[spheres] ** 2).sum(1))[:, None])
    entries_m[spheres], exits_m[spheres] = middles_m - chords_m, middles_m + chords_m
    hit = (entries_m <= exits_m) & (exits_m > 0)
    return np.where(hit, entries_m, np.inf), np.where(hit, exits_m, np.inf)
