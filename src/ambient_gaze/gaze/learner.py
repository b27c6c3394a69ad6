"""A model that learns from a queue of lessons, off the frame path when live."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.background import Background

ModelT = TypeVar("ModelT")
LessonT = TypeVar("LessonT")
MOST_QUEUED = 256


class Learner(Generic[ModelT, LessonT]):
    """`teach` returns a new model and leaves the old one whole, so that frames can go on using it meanwhile."""

    def __init__(self, model: ModelT, teach: Callable[[ModelT, list[LessonT]], ModelT], live: bool) -> None:
        self._model, self._teach = model, teach
        self._queue: deque[LessonT] = deque(maxlen=MOST_QUEUED)
        self._background: Background[ModelT] = Background(live)

    def add(self, lesson: LessonT) -> None:
        self._queue.append(lesson)
        self.model()

    def model(self, wait: bool = False) -> ModelT:
        """The newest finished model; with `wait`, one that has had every lesson."""
        self._collect(wait)
        if self._queue and self._background.idle:
            model, lessons = self._model, list(self._queue)
            self._queue.clear()
            self._background.start(lambda: self._teach(model, lessons))
            self._collect(wait)
        return self._model

    def _collect(self, wait: bool) -> None:
        finished = self._background.collect(wait)
        if finished is not None:
            self._model = finished


def stored(state: Mapping[str, Array], name: str, *shape: int | None) -> Array:
    """A finite array of this shape from a profile; None stands for any length."""
    array = np.asarray(state[name])
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not (fits and array.dtype.kind in "biuf" and np.isfinite(array).all()):
        raise ValueError(f"its array {name!r} does not fit")
    return array
