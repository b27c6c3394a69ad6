"""`ambient-gaze evaluate`: score methods on recordings, and write a report."""

import logging
from itertools import count
from pathlib import Path
from typing import Any, get_args

import click

from ambient_gaze.cli.options import given, settings_options
from ambient_gaze.errors import InputError
from ambient_gaze.evaluation.api import evaluate_jobs
from ambient_gaze.evaluation.plan import InputSettings, combinations, plan_jobs
from ambient_gaze.evaluation.tables import text_table
from ambient_gaze.gaze.settings import Method
from ambient_gaze.head.settings import HeadMethod
from ambient_gaze.pipeline import PipelineSettings
from ambient_gaze.yaml_files import read_mapping

logger = logging.getLogger(__name__)


@click.command("evaluate")
@click.argument("recordings", metavar="BAG...", nargs=-1, required=True)
@click.option("--out", metavar="FOLDER", help="For the report, JSON and CSV. Default: a new folder, `evaluation`.")
@click.option("--method", multiple=True, metavar="NAME", help=f"Any of {', '.join(get_args(Method))}. Default: fused.")
@click.option("--head-method", multiple=True, metavar="NAME", help=f"Any of {', '.join(get_args(HeadMethod))}.")
@click.option(
    "--vary", multiple=True, metavar="SETTING=A,B", help="Compare these values of a setting; may be repeated."
)
@click.option("--variants", metavar="FILE", help="YAML: each variant's name, and under it the settings that differ.")
@click.option("--jobs", type=click.IntRange(0), default=0, help="Recordings at a time. Default: one a core, up to 8.")
@click.option("--dask", default="", metavar="ADDRESS", help="Run on this Dask scheduler, whose workers see the files.")
@click.option("--profile", default="", metavar="FILE", help="Start from this profile. It is never written.")
@settings_options(InputSettings, PipelineSettings, without=("method", "head_method", "profile", "save_period_s"))
def command(
    recordings: tuple[str, ...],
    out: str | None,
    vary: tuple[str, ...],
    variants: str | None,
    jobs: int,
    dask: str,
    **options: Any,
) -> None:
    """Score methods on bags (or videos, or folders of images). It needs no ROS, and repeats exactly.

    Where there is truth, it scores against that. Otherwise it predicts each label before learning it.
    It prints a table, and writes report.html, results.json and CSV tables.

    \b
      ambient-gaze evaluate ada_1
      ambient-gaze evaluate bags/* --method fused,manifold --vary smoothing=true,false --out study
      ambient-gaze evaluate */video.mp4 --screen screen.yaml --labels '{dir}/labels.csv'

    In a file's name, {dir} is each recording's folder and {stem} its name less the suffix. A recording that fails
    is reported, the others finish, and the exit status is then 1.
    """
    from ambient_gaze.evaluation.folder import check_folder  # --help need not wait for Matplotlib

    rules = [f"{name}={value}" for name in ("method", "head_method") for value in options.pop(name)]
    planned = plan_jobs(recordings, combinations(_named(variants), _choices([*rules, *vary])), given(options))
    folder = Path(out).expanduser() if out else _new_folder()
    check_folder(folder, planned)
    evaluation = evaluate_jobs(planned, jobs, dask)
    if evaluation.runs:
        click.echo(text_table(evaluation.rows()))
        logger.info("the report is %s", evaluation.save(folder))
    for name, why in evaluation.failures.items():
        click.echo(f"error: {why if name in why else f'{name}: {why}'}", err=True)
    click.get_current_context().exit(1 if evaluation.failures else 0)


def _named(path: str | None) -> dict[str, dict[str, Any]]:
    variants = {name: settings or {} for name, settings in read_mapping(path).items()} if path else {}
    for name, settings in variants.items():
        if not isinstance(settings, dict):
            raise InputError(f"{path}: under the variant's name {name!r} there should be lines of `setting: value`")
    return variants


def _choices(rules: list[str]) -> dict[str, list[str]]:
    choices: dict[str, list[str]] = {}
    for rule in rules:
        name, equals, values = rule.partition("=")
        if not equals:
            raise InputError(f"--vary {rule} should read SETTING=A,B, as in --vary smoothing=true,false")
        choices.setdefault(name.strip().replace("-", "_"), []).extend(map(str.strip, values.split(",")))
    return choices


def _new_folder() -> Path:
    folders = (Path("evaluation" if number == 1 else f"evaluation-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())
