"""An evaluation's folder. All but the report and timing.csv come out the same, byte for byte, on every run."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ambient_gaze.errors import InputError
from ambient_gaze.evaluation.plan import Job
from ambient_gaze.evaluation.report import render_report
from ambient_gaze.evaluation.results import Outcome, Results, Run
from ambient_gaze.evaluation.scoring import stacked
from ambient_gaze.files.outputs import csv_line, refuse_overwriting, whole_file
from ambient_gaze.files.track_table import EVENT_COLUMNS, FRAME_HEADER, NUMBER_COLUMNS, TEXT_COLUMNS, frame_line

REPORT = "report.html"
_FILES = (REPORT, "results.json", "summary.csv", "samples.csv", "frames.csv", "events.csv", "timing.csv")
_MARK = '{\n  "ambient_gaze":'  # how results.json starts


def check_folder(folder: Path, jobs: Iterable[Job]) -> None:
    """An earlier evaluation may be replaced, but no input, and no file of someone else's."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the results")
    inputs = {file for job in jobs for file in job.files}
    results = folder / "results.json"
    ours = results.is_file() and results.read_bytes().startswith(_MARK.encode())
    for path in (folder / name for name in _FILES):
        refuse_overwriting(path, inputs)
        if path.exists() and not ours:
            raise InputError(f"{path} exists and is not from an evaluation; choose another folder for the results")


def save(evaluation: Results, folder: Path) -> Path:
    check_folder(folder, (outcome.job for outcome in evaluation.outcomes))
    runs = evaluation.runs
    samples = (
        (run, dict(zip(run.samples, row, strict=True)))
        for run in runs
        for row in zip(*run.samples.values(), strict=True)
    )
    contents = {
        REPORT: [render_report(evaluation)],
        "results.json": [json.dumps(_plain(_results(evaluation)), indent=2, ensure_ascii=False), "\n"],
        "summary.csv": _table(((run, run.summary) for run in runs), runs[0].summary if runs else ()),
        "samples.csv": _table(samples, runs[0].samples if runs else ()),
        "frames.csv": _frame_lines(runs),
        "events.csv": _table(((run, event) for run in runs for event in run.events), EVENT_COLUMNS),
        "timing.csv": _table(
            ((run, run.cpu_ms) for run in runs), [f"{each}_ms" for each in runs[0].cpu_ms] if runs else ()
        ),
    }
    with ExitStack() as files:  # none takes its place before all are whole
        for name in _FILES:
            files.enter_context(whole_file(folder / name)).writelines(contents[name])
    return folder / REPORT


def _table(rows: Iterable[tuple[Run, Mapping[str, Any]]], columns: Iterable[str]) -> Iterator[str]:
    yield csv_line(("recording", "variant", *columns))
    for run, row in rows:
        yield csv_line((run.recording, run.variant, *row.values()))


def _frame_lines(runs: list[Run]) -> Iterator[str]:
    yield f"recording,variant,{FRAME_HEADER}\n"
    for run in runs:
        names = csv_line((run.recording, run.variant)).removesuffix("\n")
        for numbers, texts in zip(stacked(run.frames, NUMBER_COLUMNS), stacked(run.frames, TEXT_COLUMNS), strict=True):
            yield f"{names},{frame_line(numbers.tolist(), texts)}"


def _results(evaluation: Results) -> dict[str, Any]:
    return {
        "ambient_gaze": version("ambient_gaze"),
        "runs": evaluation.summary(),
        "overall": evaluation.overall(),
        "failures": evaluation.failures,
        "recordings": {outcome.job.name: _described(outcome) for outcome in evaluation.outcomes},
    }


def _described(outcome: Outcome) -> dict[str, Any]:
    job, screen = outcome.job, outcome.runs[0].screen if outcome.runs else None
    return {
        "path": str(job.path),
        "notes": outcome.notes,
        "screen": asdict(screen) if screen else None,
        "inputs": job.inputs.model_dump(),
        "variants": {name: settings.model_dump() for name, settings in job.variants.items()},
    }


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    return value
