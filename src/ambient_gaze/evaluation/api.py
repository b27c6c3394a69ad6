"""`track` and `evaluate` as Python functions. Their keyword arguments are the commands' options."""

import logging
import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ambient_gaze.arrays import Array
from ambient_gaze.evaluation.cluster import run_on_dask
from ambient_gaze.evaluation.plan import Job, Variants, plan_jobs
from ambient_gaze.evaluation.results import Outcome, Results
from ambient_gaze.evaluation.runner import frame_columns, run_job
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.tracking import RowMaker, log_labels, track_rows
from ambient_gaze.pipeline import Pipeline
from ambient_gaze.progress import progress

_MOST_WORKERS_UNASKED = 8  # each takes a few hundred megabytes


class Evaluation(Results):
    """What `evaluate` found."""

    def save(self, folder: str | Path) -> Path:
        """Write the report and the JSON and CSV files, and return the report's path."""
        from ambient_gaze.evaluation.folder import save  # Matplotlib is slow to load

        return save(self, Path(folder).expanduser())


def track(recording: str | Path, **settings: Any) -> dict[str, Array]:
    """The columns of `ambient-gaze track`, as arrays. A `profile` is read and written as it is there."""
    (job,) = plan_jobs([recording], None, settings)
    (variant,) = job.variants.values()
    source = Recording(job.path, job.inputs)
    numbers, texts = array("d"), []
    with closing(Pipeline(variant, source.screen, source.mirrored)) as pipeline:
        maker = RowMaker(pipeline.chain)
        for row in track_rows(source, pipeline, maker):
            numbers.extend(row.numbers)
            texts.append(row.texts)
        pipeline.finish()
    log_labels(pipeline.chain.stage.label_report(whole_run=True, after_the_end=source.labels_after_the_end))
    return frame_columns(numbers, texts)


def evaluate(
    recordings: str | Path | Sequence[str | Path],
    variants: Variants | None = None,
    jobs: int = 0,
    dask: str = "",
    **settings: Any,
) -> Evaluation:
    """Score each variant on each bag, video or folder of images. Nothing is written, not even a profile.

    `variants` maps a name to the settings in which it differs from `settings`. `jobs` recordings run at a time
    (0: as many as there are cores, up to 8), or else they go to the Dask scheduler at the address `dask`.
    A recording that cannot be read ends up in the result's `failures`; a bad setting raises InputError.
    """
    paths = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    return evaluate_jobs(plan_jobs(paths, variants, settings), jobs, dask)


def evaluate_jobs(planned: list[Job], jobs: int = 0, dask: str = "") -> Evaluation:
    if not dask and (jobs == 1 or len(planned) == 1):
        outcomes = (run_job(job, lambda each: progress(each, each.frame_count, "frame")) for job in planned)
        return Evaluation(list(outcomes))
    by_name = {}
    for outcome in progress(
        run_on_dask(planned, dask) if dask else _on_this_machine(planned, jobs), len(planned), "recording"
    ):
        by_name[outcome.job.name] = outcome
        for note in outcome.notes:  # a worker's log does not reach this process
            logging.getLogger(__name__).warning("%s: %s", outcome.job.name, note)
    return Evaluation([by_name[job.name] for job in planned])


def _on_this_machine(planned: list[Job], jobs: int) -> Iterator[Outcome]:
    from joblib import Parallel, cpu_count, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    waiting = {job.name: job for job in planned}
    workers = min(jobs or min(cpu_count(), _MOST_WORKERS_UNASKED), len(planned))
    try:
        for outcome in Parallel(workers, return_as="generator_unordered")(map(delayed(run_job), planned)):
            del waiting[outcome.job.name]
            yield outcome
    except TerminatedWorkerError:  # a crash takes the whole pool down, so the rest go one by one to find the culprit
        for job in waiting.values():
            try:
                yield from Parallel(2)([delayed(run_job)(job)])
            except TerminatedWorkerError:
                yield Outcome(job, [], [], "its process crashed, or ran out of memory")
