"""Takes in samples as they come, and refits the model when it is worth it."""

from dataclasses import dataclass, replace

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.evidence import STEADY_CHANGE_RAD2, SURPRISES_FOR_A_CHANGE, shared_miss_rad
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.posterior import AMPLITUDES, Prior
from ambient_gaze.gaze.fused.table import Row, Table, join, stack
from ambient_gaze.gaze.learner import Learner
from ambient_gaze.geometry.screen import Screen

SAMPLES_FOR_EACH_WAITING = 30  # one more label hardly moves a large model, so those are fitted a few at a time
LONGEST_WAIT_NS = 3_000_000_000
FEW_SAMPLES = 60
ROUNDS, THOROUGH_ROUNDS, FINAL_ROUNDS = 1, 3, 8


@dataclass(frozen=True, eq=False)
class Arrival:
    samples: Table
    maps: Array | None = None  # for watched samples
    moved_rad: float = 0.0  # with this label it became clear that something had moved, by this much


class Fitting:
    def __init__(self, model: Model, screen: Screen | None, live: bool) -> None:
        self._screen = screen
        self._learner = Learner((model, model.solved(screen)), self._teach, live)
        self.model, self.known = self._learner.model()
        self._waiting: list[Arrival] = []
        self._surprises: list[Array] = []
        self._since_ns: int | None = None
        self._rough = False

    def add_label(self, sample: Row, surprising_miss_rad: Array | None) -> None:
        earlier = self._surprises[-SURPRISES_FOR_A_CHANGE:]
        self._surprises = [] if surprising_miss_rad is None else [*earlier, surprising_miss_rad]
        if moved_rad := shared_miss_rad(self._surprises):
            self._surprises = []
        self._waiting.append(Arrival(stack([sample]), moved_rad=moved_rad))

    def add_watched(self, samples: Table, maps: Array) -> None:
        self._waiting.append(Arrival(samples, maps))

    def keep_up(self, stamp_ns: int) -> None:
        """Call with each frame and after each label: starts a fit that is due, and takes up a finished one."""
        if self._waiting:
            self._since_ns = stamp_ns if self._since_ns is None else self._since_ns
            latest, extra = self._waiting[-1], len(self.model) - FEW_SAMPLES
            if extra < 0 or latest.moved_rad or latest.maps is not None:
                self._fit(THOROUGH_ROUNDS)
            elif (
                len(self._waiting) * SAMPLES_FOR_EACH_WAITING >= extra
                or abs(stamp_ns - self._since_ns) >= LONGEST_WAIT_NS
            ):
                self._fit(ROUNDS)
        self.model, self.known = self._learner.model()

    def finish(self) -> None:
        if self._waiting or self._rough:
            self._fit(FINAL_ROUNDS)
        self.model, self.known = self._learner.model(wait=True)

    def _fit(self, rounds: int) -> None:
        self._learner.add((self._waiting, rounds))
        self._waiting, self._since_ns, self._rough = [], None, rounds < FINAL_ROUNDS

    def _teach(self, before: tuple[Model, Prior], lessons: list[tuple[list[Arrival], int]]) -> tuple[Model, Prior]:
        model = before[0]
        for arrivals, _ in lessons:
            for arrival in arrivals:
                model = _extended(model, arrival)
        return model.fitted(self._screen, max(rounds for _, rounds in lessons))


def _extended(model: Model, arrival: Arrival) -> Model:
    samples = dict(join(model.samples, arrival.samples))
    if arrival.maps is not None:
        maps = np.concatenate([model.maps, arrival.maps]) if len(model.maps) else arrival.maps
        return replace(model, samples=samples, maps=maps)
    samples["since_rad2"] = samples["since_rad2"] + STEADY_CHANGE_RAD2
    if arrival.moved_rad:
        first = np.flatnonzero(~samples["watched"])[-SURPRISES_FOR_A_CHANGE:][0]
        earlier = np.arange(len(samples["weight"])) < first
        # Later labels may show that a move was smaller than it seemed. What they showed of past ones is settled now.
        log_variances, drift = model.log_variances.copy(), AMPLITUDES.index("drift")
        settled = min(float(np.exp(log_variances[:, drift].max())), 1.0)
        samples["since_rad2"] = settled * samples["since_rad2"] + earlier * arrival.moved_rad**2
        samples["weight"], log_variances[:, drift] = np.where(earlier, samples["weight"], 1.0), 0.0
        return replace(model, samples=samples, log_variances=log_variances)
    return replace(model, samples=samples)
