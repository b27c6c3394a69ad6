"""The `ambient-gaze` command. A subcommand is imported only when it is called, so that each starts fast."""

import logging
import os
import signal
import sys
from importlib import import_module

import click

from ambient_gaze.errors import AmbientGazeError

COMMANDS = {
    "demo": "Play a short sample through the nodes and watch it learn.",
    "run": "Start the nodes on a camera or a file, in one process.",
    "track": "Write head pose and gaze for a video, image folder or bag.",
    "calibrate": "Teach it your eyes in a full-screen window.",
    "record": "Record a session, or turn a video, into a bag.",
    "replay": "Play a bag into the live nodes.",
    "evaluate": "Score methods on recordings and write a report.",
    "models": "Fetch the face networks, or copy them for an offline robot.",
}
_ROS_MODULES = ("rclpy", "cv_bridge")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"ambient_gaze.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="ambient_gaze")
def cli() -> None:
    """Head pose and gaze from one ordinary camera, with no calibration step.

    \b
    Start with one of these:
      ambient-gaze demo                              see it work; needs no camera
      ambient-gaze run --view                        your webcam, live, as ROS 2 topics
      ambient-gaze track video.mp4 --out gaze.csv    a file; needs no ROS

    Each command has its own --help, with examples.
    """


def main() -> None:
    # The arrays are small: thread pools would spend more CPU time than they save. This must precede NumPy's import.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")
    notes = logging.getLogger("ambient_gaze")
    notes.addHandler(logging.StreamHandler())
    notes.setLevel(logging.INFO)
    notes.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are cleared away, as on Ctrl-C
    try:
        sys.exit(cli(prog_name="ambient-gaze", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        _fail(f"{error.format_message()} See `{error.ctx.command_path if error.ctx else 'ambient-gaze'} --help`.", 2)
    except (AmbientGazeError, click.ClickException, OSError) as error:
        _fail(str(error), 1)
    except ModuleNotFoundError as error:
        if not (error.name in _ROS_MODULES or str(error.name).endswith(("_msgs", "_interfaces"))):
            raise
        _fail(f"this needs ROS 2 ({error.name} is missing); source your ROS install, or install ambient_gaze[ros]", 1)
    except click.Abort:
        sys.exit(130)


def _fail(message: str, status: int) -> None:
    click.echo(f"error: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)


if __name__ == "__main__":
    main()
