"""Running an evaluation's jobs on a Dask cluster."""

import asyncio
import logging
import queue
from collections.abc import Iterator
from typing import Any

from ambient_gaze.errors import InputError
from ambient_gaze.evaluation.plan import Job
from ambient_gaze.evaluation.results import Outcome
from ambient_gaze.evaluation.runner import run_job

WORKER_PATIENCE_S = 20.0  # an adaptive cluster starts its workers only once it has work


def run_on_dask(planned: list[Job], address: str) -> Iterator[Outcome]:
    """Each outcome as it comes. The jobs that are left fail if the cluster stays without a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a Dask cluster needs the `dask` extra: pip install 'ambient_gaze[dask]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        waiting = dict(zip(client.map(run_job, planned, pure=False), planned, strict=True))
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in waiting:
            future.add_done_callback(finished.put)
        while waiting:
            try:
                future = finished.get(timeout=1)
            except queue.Empty:
                if not _has_workers_in_time(client, address):
                    break
            else:
                yield _outcome(future, waiting.pop(future))
        for job in waiting.values():
            yield Outcome(job, [], [], f"the Dask scheduler at {address} has no workers; start one with `dask worker`")


def _has_workers_in_time(client: Any, address: str) -> bool:
    if client.nthreads():
        return True
    logging.getLogger(__name__).warning(
        "the Dask scheduler at %s has no workers; waiting %.0f s for one", address, WORKER_PATIENCE_S
    )
    try:
        client.wait_for_workers(1, timeout=WORKER_PATIENCE_S)
    except (TimeoutError, asyncio.TimeoutError):  # two classes until Python 3.11
        return False
    return True


def _outcome(future: Any, job: Job) -> Outcome:
    try:
        return future.result()
    except Exception as error:  # its worker died, or lacks this package
        return Outcome(job, [], [], f"{type(error).__name__} on the cluster: {error}")
