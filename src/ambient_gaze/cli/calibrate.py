"""`ambient-gaze calibrate`: the nodes of calibrate.launch.py in one process."""

import shlex
from typing import Any

import click

from ambient_gaze.bringup.calibration_plan import CALIBRATION_SETTINGS, FIXED, plan_calibration
from ambient_gaze.bringup.plan import LIVE_SETTINGS, NOT_FOR_USERS, fields_of
from ambient_gaze.cli.options import given, settings_options
from ambient_gaze.errors import InputError


@click.command("calibrate")
@settings_options(*CALIBRATION_SETTINGS, without=(*NOT_FOR_USERS, *FIXED))
def command(**options: Any) -> None:
    """Teach the tracker in a full-screen window, see its accuracy on new points, and save a profile.

    The profile is profile.npz unless --profile names another; one that exists is added to. Calibration is
    optional: `run` works without it, and learns from clicks.

    \b
    Examples:
      ambient-gaze calibrate                           17 dots, under a minute
      ambient-gaze calibrate --mode game --profile me.npz
      ambient-gaze calibrate --mode lu --method synthesis --monitor HDMI-1
    """
    chosen = given(options)
    plan = plan_calibration(chosen)
    from ambient_gaze.ros.nodes.calibrator import CalibratorNode  # --help works without ROS
    from ambient_gaze.ros.planned import planned_group

    with planned_group(plan) as group:
        calibrator = group.node(CalibratorNode)
        group.start()
        group.wait()
    if calibrator.failure:
        raise InputError(calibrator.failure)
    chosen["profile"] = plan.nodes["gaze_estimator"]["profile"]
    click.echo(f"Calibrated: {calibrator.outcome}. To use it:\n  {_run_command(chosen)}")


def _run_command(chosen: dict[str, Any]) -> str:
    """`run` with the same camera, screen and method."""
    words, shared = ["ambient-gaze", "run", "--view"], fields_of(LIVE_SETTINGS)
    for name, value in chosen.items():
        if name in shared:
            flag = name.replace("_", "-")
            words += (
                [f"--{flag}" if value else f"--no-{flag}"] if isinstance(value, bool) else [f"--{flag}", str(value)]
            )
    return shlex.join(words)
