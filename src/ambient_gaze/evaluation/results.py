"""What an evaluation found."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.attention.regions import Rectangle
from ambient_gaze.evaluation.plan import Job
from ambient_gaze.evaluation.scoring import finite_mean
from ambient_gaze.evaluation.tables import text_table
from ambient_gaze.geometry.screen import Screen

ALL_RECORDINGS = "(all)"
_TOTALS = ("frames", "duration_s", "points", "points_estimated", "damaged_frames", "labels_learned")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One variant on one recording. NaN stands for no value."""

    recording: str
    variant: str
    summary: dict[str, Any]
    frames: dict[str, Array]  # the columns that `track` writes
    samples: dict[str, Array]  # one row for each scored point
    events: list[dict[str, Any]]  # fixations, blinks and visits to regions
    cpu_ms: dict[str, float]  # each stage's CPU time a frame
    screen: Screen | None
    rectangles: dict[str, Rectangle]
    labels_px: Array  # (n, 2)

    def __repr__(self) -> str:
        return f"<Run of {self.variant} on {self.recording}: {self.summary['error_deg']:.2f}°>"


@dataclass(frozen=True, eq=False)
class Outcome:
    job: Job
    runs: list[Run]
    notes: list[str]
    failure: str = ""


class Results:
    def __init__(self, outcomes: list[Outcome]) -> None:
        self.outcomes = outcomes
        self.runs = [run for outcome in outcomes for run in outcome.runs]
        self.failures = {outcome.job.name: outcome.failure for outcome in outcomes if outcome.failure}
        self.variants = list(outcomes[0].job.variants)

    def summary(self) -> list[dict[str, Any]]:
        """One row for each run."""
        return [{"recording": run.recording, "variant": run.variant, **run.summary} for run in self.runs]

    def overall(self) -> list[dict[str, Any]]:
        """One row for each variant: counts are summed over the recordings, and the rest is their mean."""
        rows = []
        for variant in self.variants if self.runs else ():
            summaries = [run.summary for run in self.runs if run.variant == variant]
            row: dict[str, Any] = {"recording": ALL_RECORDINGS, "variant": variant}
            for name in summaries[0]:
                values = [summary[name] for summary in summaries]
                if name == "scored_on":
                    row[name] = ", ".join(sorted(set(values) - {""}))
                else:
                    row[name] = sum(values) if name in _TOTALS else finite_mean(np.array(values))
            rows.append(row)
        return rows

    def rows(self) -> list[dict[str, Any]]:
        """The summary, followed by the overall rows if there are several recordings."""
        return self.summary() + (self.overall() if len(self.runs) > len(self.variants) else [])

    def __repr__(self) -> str:
        return "\n".join([text_table(self.rows()), *(f"{name} failed: {why}" for name, why in self.failures.items())])
