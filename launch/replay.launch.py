"""Plays `bag:=PATH` into the live nodes, on the bag's clock. `--show-args` describes every argument."""

from ambient_gaze.bringup.plan import REPLAY_SETTINGS, plan_replay
from ambient_gaze.ros.launching import describe


def generate_launch_description():
    return describe(plan_replay, REPLAY_SETTINGS)
