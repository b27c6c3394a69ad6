"""`ambient-gaze run`: the nodes of gaze.launch.py in one process."""

import logging
from typing import Any

import click

from ambient_gaze.bringup.plan import LIVE_SETTINGS, NOT_FOR_USERS, plan_live
from ambient_gaze.cli.options import given, settings_options


@click.command("run")
@settings_options(*LIVE_SETTINGS, without=NOT_FOR_USERS)
def command(**options: Any) -> None:
    """Publish head pose and gaze as ROS 2 topics, from a camera or a file, until Ctrl-C or the file's end.

    The results are on gaze/point, gaze/screen, gaze/ray and head/pose. They stay on this machine unless you pass
    --network subnet or --network system.

    \b
    Examples:
      ambient-gaze run --view                          the first webcam, with a window
      ambient-gaze run --mouse --profile me.npz        learn from your clicks, and remember it
      ambient-gaze run --image-topic /front/image_raw --screen none
                                                       a robot's camera: a gaze ray only
      ambient-gaze run --source clip.mp4 --labels clicks.csv --screen screen.yaml
    """
    plan = plan_live(given(options))
    from ambient_gaze.ros.planned import planned_group  # --help works without ROS

    with planned_group(plan) as group:
        group.start()
        logging.getLogger(__name__).info("Running %s. Ctrl-C stops.", ", ".join(plan.nodes))
        group.wait()
