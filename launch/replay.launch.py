"""Plays `bag:=PATH` into the live nodes, on the bag's clock. `--show-args` describes every argument."""

from ambient_gaze.nodes.launching import describe
from ambient_gaze.nodes.plan import REPLAY_SETTINGS, plan_replay


def generate_launch_description():
    return describe(plan_replay, REPLAY_SETTINGS)
