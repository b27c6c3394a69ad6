"""`ambient-gaze replay`: a bag through the live nodes."""

import logging
import os
import sys
import threading
from typing import TYPE_CHECKING, Any

import click

from ambient_gaze.bringup.plan import NOT_FOR_USERS, REPLAY_SETTINGS, plan_replay
from ambient_gaze.cli.options import given, settings_options

if TYPE_CHECKING:
    from ambient_gaze.ros.nodes.player import PlayerNode

logger = logging.getLogger(__name__)


@click.command("replay")
@click.argument("bag")
@settings_options(*REPLAY_SETTINGS, without=(*NOT_FOR_USERS, "bag", "mouse", "window_clicks", "image_transport"))
def command(**options: Any) -> None:
    """Play BAG into the live nodes, with its own stamps and /clock.

    Enter pauses and resumes, as do the services player/pause and player/resume. It slows down rather than drop a
    frame. Fits finish at other moments than offline, so for figures that repeat exactly use `evaluate` or `track`.

    \b
    Examples:
      ambient-gaze replay session --view
      ambient-gaze replay session --rate 0.5 --loop --method manifold
    """
    plan = plan_replay(given(options))
    from ambient_gaze.ros.nodes.player import PlayerNode
    from ambient_gaze.ros.planned import planned_group  # --help works without ROS

    with planned_group(plan) as group:
        group.start()
        logger.info("Playing %s. Ctrl-C stops.", options["bag"])
        if "player" in plan.nodes and sys.stdin.isatty() and os.tcgetpgrp(0) == os.getpgrp():
            threading.Thread(target=_pause_on_enter, args=(group.node(PlayerNode),), daemon=True).start()
        group.wait()


def _pause_on_enter(player: "PlayerNode") -> None:
    logger.info("Enter pauses and resumes.")
    while os.read(0, 1024):  # sys.stdin would hold a lock that Python needs to exit
        logger.info(player.pause(not player.pacer.paused))
