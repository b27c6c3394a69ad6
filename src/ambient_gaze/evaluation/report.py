"""The HTML report: one file, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import matplotlib as mpl
import numpy as np

from ambient_gaze.evaluation import charts, tables
from ambient_gaze.evaluation.results import Outcome, Results, Run
from ambient_gaze.settings import Settings

Table = list[list[str]]
_OPEN_RECORDINGS = 3  # more start folded


def render_report(evaluation: Results) -> str:
    template = files("ambient_gaze.evaluation").joinpath("report.html").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).from_string(template)
    rows = evaluation.rows()
    by_variant = [[run for run in evaluation.runs if run.variant == name] for name in evaluation.variants]
    scored = any(row["points_estimated"] for row in rows)
    worst_deg = 2 * max((row["error_deg"] for row in rows if row["points_estimated"]), default=1)
    with mpl.rc_context(charts.STYLE):  # type: ignore[arg-type]
        return page.render(
            version=version("ambient_gaze"),
            evaluation=evaluation,
            colours={name: charts.colour(index) for index, name in enumerate(evaluation.variants)},
            scored=scored,
            accuracy=tables.cells(rows, tables.ACCURACY),
            quality=tables.cells(rows, tables.QUALITY),
            head=tables.cells(tables.with_head_truth(rows), tables.HEAD),
            error_charts=[*charts.error_charts(by_variant), charts.error_spread_chart(by_variant)] if scored else [],
            recordings=[_recording(outcome, worst_deg) for outcome in evaluation.outcomes if outcome.runs],
            unfolded=len(evaluation.outcomes) <= _OPEN_RECORDINGS,
            timing=_timing(by_variant) if evaluation.runs else [],
            settings=_settings(evaluation.outcomes[0].job.variants),
        )


def _recording(outcome: Outcome, worst_deg: float) -> dict[str, Any]:
    runs = [
        {
            "variant": run.variant,
            "charts": charts.error_map(run, worst_deg) + charts.attention_maps(run),
            "regions": _regions(run),
            "counts": Counter(event["kind"] for event in run.events),
        }
        for run in outcome.runs
    ]
    return {
        "name": outcome.job.name,
        "notes": outcome.notes,
        "screen": outcome.runs[0].screen,
        "inputs": outcome.job.inputs.model_dump(exclude_defaults=True),
        "charts": charts.label_map(outcome.runs[0]),
        "runs": runs,
    }


def _regions(run: Run) -> Table:
    """How much attention each region got."""
    table = [["region", "visits", "seconds", "share of the time", "fixations", "first entered at (s)"]]
    visits = [event for event in run.events if event["kind"] == "leave"]
    fixations = Counter(event["region"] for event in run.events if event["kind"] == "fixation")
    for region in dict.fromkeys(visit["region"] for visit in visits):
        own = [visit for visit in visits if visit["region"] == region]
        seconds = sum(visit["duration_s"] for visit in own)
        share = np.mean(run.frames["region"] == region)
        table.append(
            [
                region,
                str(len(own)),
                f"{seconds:.1f}",
                f"{share:.0%}",
                str(fixations[region]),
                f"{own[0]['start_s']:.1f}",
            ]
        )
    return table


def _timing(by_variant: list[list[Run]]) -> Table:
    table = [["variant", *by_variant[0][0].cpu_ms, "in all"]]
    for runs in by_variant:
        frames = [run.summary["frames"] for run in runs]
        mean_ms = np.average([list(run.cpu_ms.values()) for run in runs], axis=0, weights=frames)
        table.append([runs[0].variant, *(f"{value:.2f}" for value in (*mean_ms, mean_ms.sum()))])
    return table


def _settings(variants: Mapping[str, Settings]) -> Table:
    values = [settings.model_dump() for settings in variants.values()]
    return [["setting", *variants], *([name, *(str(each[name]) for each in values)] for name in sorted(values[0]))]
