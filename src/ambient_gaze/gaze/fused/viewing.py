"""Collects fixations while something is on the screen, and lets them through only if the person was watching it."""

from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.fused.evidence import new_sample
from ambient_gaze.gaze.fused.features import describe_fixation
from ambient_gaze.gaze.fused.one_eye import SAMPLES_TO_TRY, Reader
from ambient_gaze.gaze.fused.posterior import Prior
from ambient_gaze.gaze.fused.table import Row, Table, stack
from ambient_gaze.gaze.fused.watching import ON_THE_MAP_RAD2, Maps, tilt
from ambient_gaze.geometry.screen import Screen

SHORTEST_NS, LONGEST_NS = 120_000_000, 700_000_000
BATCH = 20
LOG_ODDS_OF_WATCHING = 2.0
MAY_HAVE_MOVED_RAD2 = np.radians(2.0) ** 2
_STEPS = np.linspace(-2, 2, 7)
_SHARED_ERRORS = np.stack(np.meshgrid(_STEPS, _STEPS), -1).reshape(-1, 2)  # in deviations


@dataclass(frozen=True, eq=False)
class Fixation:
    described: Row
    likelihood: Array
    surprise: Array  # the map over the usual map


class Viewing:
    def __init__(self, screen: Screen, read: Reader) -> None:
        self._screen, self._read, self._maps = screen, read, Maps()
        self._readings: list[Reading] = []
        self._densities: list[Array] = []
        self._batch: list[Fixation] = []
        self._described = 0

    def add(self, reading: Reading, saliency: SaliencyMap, fixation_start_ns: int) -> None:
        stamp_ns = reading.eyes.stamp_ns
        density = self._maps.density(saliency, stamp_ns)
        if self._readings:
            first_ns = self._readings[0].eyes.stamp_ns
            if density is None or fixation_start_ns > first_ns or not 0 <= stamp_ns - first_ns <= LONGEST_NS:
                self._end_fixation()
        if density is not None:
            self._readings.append(reading)
            self._densities.append(density)

    def take(self, known: Prior, rest: bool = False) -> tuple[Table, Array] | None:
        """A full batch (or with `rest`, any) as samples and their maps, if the eyes followed the maps."""
        if len(self._batch) < (1 if rest else BATCH):
            return None
        batch, self._batch = self._batch, []
        rows = stack([fixation.described for fixation in batch])
        predictions = [known.predict(fixation.described) for fixation in batch]
        angles_rad = np.array([prediction.angles_rad for prediction in predictions])
        points_px, px_per_rad = known.placement.hits(rows["position_m"], rows["axes"], angles_rad)
        own_rad2 = known.noise_share * rows["noise_rad2"]
        shared_rad2 = np.maximum(
            np.median([each.variance_rad2 for each in predictions] - own_rad2, axis=0), MAY_HAVE_MOVED_RAD2
        )
        own_px2 = (px_per_rad**2 @ (own_rad2 + ON_THE_MAP_RAD2 + shared_rad2 / 6)[..., None])[..., 0]
        surprises = np.array([fixation.surprise for fixation in batch])
        odds = [
            np.log(
                tilt(surprises, self._screen, points_px + px_per_rad @ (error * np.sqrt(shared_rad2)), own_px2)[0]
            ).sum()
            for error in _SHARED_ERRORS
        ]
        log_chances = -(_SHARED_ERRORS**2).sum(1) / 2
        if np.logaddexp.reduce(odds + log_chances) - np.logaddexp.reduce(log_chances) < LOG_ODDS_OF_WATCHING:
            return None
        points_m = self._screen.to_metres(points_px)
        samples = [
            new_sample(fixation.described, point_m, True, 60.0, 0.01) | {"watched": np.array(True)}
            for fixation, point_m in zip(batch, points_m, strict=True)
        ]
        return stack(samples), np.array([fixation.likelihood for fixation in batch], np.float16)

    def _end_fixation(self) -> None:
        if self._readings[-1].eyes.stamp_ns - self._readings[0].eyes.stamp_ns >= SHORTEST_NS:
            density = np.mean(self._densities, axis=0)
            self._described += 1
            described = describe_fixation(self._readings, self._read, self._described <= SAMPLES_TO_TRY)
            self._batch.append(Fixation(described, *self._maps.likelihood(density)))
        self._readings, self._densities = [], []
