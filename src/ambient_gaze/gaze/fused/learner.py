"""Takes in samples as they come, and refits the model when it is worth it."""

from dataclasses import replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.background import Background
from ambient_gaze.gaze.fused.evidence import STEADY_CHANGE_RAD2, SURPRISES_FOR_A_CHANGE, shared_miss_rad
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.posterior import Prior
from ambient_gaze.gaze.fused.table import Row, Table, join, stack
from ambient_gaze.geometry.screen import Screen

SAMPLES_FOR_EACH_WAITING = 40  # one more label hardly moves a large model, so those are fitted a few at a time
LONGEST_WAIT_NS = 3_000_000_000
FEW_SAMPLES, FINAL_ROUNDS = 80, 8


class Learner:
    def __init__(self, screen: Screen | None, live: bool) -> None:
        self._screen = screen
        self._fits: Background[tuple[Model, Prior]] = Background(live)
        self.start_from(Model())

    def start_from(self, model: Model) -> None:
        self._fits.collect(wait=True)
        self.model, self.known = model, model.solved(self._screen)
        self._waiting: list[tuple[Table, Array | None, float]] = []  # samples, their maps, the change they show
        self._surprises: list[Array] = []
        self._since_ns: int | None = None
        self._urgent = self._rough = False

    def add_label(self, sample: Row, surprising_miss_rad: Array | None) -> None:
        self._surprises = [] if surprising_miss_rad is None else [*self._surprises[-8:], surprising_miss_rad]
        if moved_rad := shared_miss_rad(self._surprises):
            self._surprises = []
        self._waiting.append((stack([sample]), None, moved_rad))
        self._urgent |= bool(moved_rad)

    def add_watched(self, samples: Table, maps: Array) -> None:
        self._waiting.append((samples, maps, 0.0))
        self._urgent = True

    def keep_up(self, stamp_ns: int) -> None:
        """Call with each frame and after each label: takes up a finished fit, and starts one that is due."""
        self._collect(wait=False)
        if not (self._waiting and self._fits.idle):
            return
        self._since_ns = stamp_ns if self._since_ns is None else self._since_ns
        many = len(self._waiting) * SAMPLES_FOR_EACH_WAITING >= len(self.model) - FEW_SAMPLES
        if many or self._urgent or abs(stamp_ns - self._since_ns) >= LONGEST_WAIT_NS:
            self._fit(rounds=3 if self._urgent or len(self.model) < FEW_SAMPLES else 1)
            self._collect(wait=False)

    def finish(self) -> None:
        self._collect(wait=True)
        if self._waiting or self._rough:
            self._fit(FINAL_ROUNDS)
            self._collect(wait=True)
            self._rough = False

    def _collect(self, wait: bool) -> None:
        if fit := self._fits.collect(wait):
            self.model, self.known = fit

    def _fit(self, rounds: int) -> None:
        model, waiting = self.model, self._waiting
        self._waiting, self._since_ns, self._urgent, self._rough = [], None, False, True
        self._fits.start(lambda: _extended(model, waiting).fitted(self._screen, rounds))


def _extended(model: Model, waiting: list[tuple[Table, Array | None, float]]) -> Model:
    samples, all_maps = model.samples, model.maps
    for new, maps, moved_rad in waiting:
        samples = dict(join(samples, new))
        samples["since_rad2"] = samples["since_rad2"] + STEADY_CHANGE_RAD2 * (maps is None)
        if maps is not None:
            all_maps = np.concatenate([all_maps, maps]) if len(all_maps) else maps
        if moved_rad:
            first = np.flatnonzero(~samples["watched"])[-SURPRISES_FOR_A_CHANGE:][0]
            earlier = np.arange(len(samples["weight"])) < first
            samples["since_rad2"] += earlier * moved_rad**2
            samples["weight"] = np.where(earlier, samples["weight"], 1.0)
    return replace(model, samples=samples, maps=all_maps)
