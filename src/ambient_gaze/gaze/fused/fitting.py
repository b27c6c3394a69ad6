"""Takes in samples as they come, and refits the model when it is worth it."""

from dataclasses import dataclass

from ambient_gaze.arrays import Array
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.posterior import Prior
from ambient_gaze.gaze.fused.table import Row, Table, stack
from ambient_gaze.gaze.learner import Learner

SAMPLES_FOR_EACH_WAITING = 20  # one more label hardly moves a large model, so those are fitted a few at a time
LONGEST_WAIT_NS = 3_000_000_000
FEW_SAMPLES, MANY_SAMPLES = 60, 150
ROUNDS, THOROUGH_ROUNDS, FINAL_ROUNDS = 1, 2, 8


@dataclass(frozen=True, eq=False)
class Watched:
    samples: Table
    maps: Array


Arrival = Row | Watched


class Fitting:
    def __init__(self, model: Model, live: bool) -> None:
        self._learner = Learner((model, model.solved()), _teach, live)
        self.model, self.known = self._learner.model()
        self._waiting: list[Arrival] = []
        self._since_ns: int | None = None
        self._is_urgent = self._is_rough = False

    def add(self, arrival: Arrival, is_urgent: bool) -> None:
        self._waiting.append(arrival)
        self._is_urgent |= is_urgent

    def keep_up(self, stamp_ns: int) -> None:
        """Call with each frame and after each label: starts a fit that is due, and takes up a finished one."""
        if self._waiting:
            self._since_ns = stamp_ns if self._since_ns is None else self._since_ns
            are_enough = len(self._waiting) * SAMPLES_FOR_EACH_WAITING >= len(self.model) - MANY_SAMPLES
            if len(self.model) < FEW_SAMPLES or self._is_urgent:
                self._fit(THOROUGH_ROUNDS)
            elif are_enough or abs(stamp_ns - self._since_ns) >= LONGEST_WAIT_NS:
                self._fit(ROUNDS)
        self.model, self.known = self._learner.model()

    def finish(self) -> None:
        if self._waiting or self._is_rough:
            self._fit(FINAL_ROUNDS)
        self.model, self.known = self._learner.model(wait=True)

    def _fit(self, rounds: int) -> None:
        self._learner.add((self._waiting, rounds))
        self._waiting, self._since_ns = [], None
        self._is_urgent, self._is_rough = False, rounds < FINAL_ROUNDS


def _teach(before: tuple[Model, Prior], lessons: list[tuple[list[Arrival], int]]) -> tuple[Model, Prior]:
    model, labels = before[0], []
    for arrival in (arrival for arrivals, _ in lessons for arrival in arrivals):
        if isinstance(arrival, Watched):
            model = model.with_watched(arrival.samples, arrival.maps)
        else:
            labels.append(arrival)
    if labels:
        model = model.with_labels(stack(labels))
    return model.fitted(max(rounds for _, rounds in lessons))
