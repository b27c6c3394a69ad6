"""Slow fits: on a thread in a live node, so that no frame waits, and inline offline, so that results repeat."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

ResultT = TypeVar("ResultT")


class Background(Generic[ResultT]):
    """Runs one job at a time. A job works on its own copy of the data and returns what it found."""

    def __init__(self, live: bool) -> None:
        self._pool = ThreadPoolExecutor(1) if live else None
        self._job: Future[ResultT] | None = None

    @property
    def idle(self) -> bool:
        """No job is running or waiting to be collected."""
        return self._job is None

    def start(self, job: Callable[[], ResultT]) -> None:
        if self._pool is None:
            self._job = Future()
            self._job.set_result(job())
        else:
            self._job = self._pool.submit(job)

    def collect(self, wait: bool = False) -> ResultT | None:
        """The finished job's result, once."""
        if self._job is None or not (wait or self._job.done()):
            return None
        job, self._job = self._job, None
        return job.result()
