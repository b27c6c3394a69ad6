"""Camera in, gaze out, with each node in a process of its own. `--show-args` describes every argument."""

from ambient_gaze.nodes.launching import describe
from ambient_gaze.nodes.plan import LIVE_SETTINGS, plan_live


def generate_launch_description():
    return describe(plan_live, LIVE_SETTINGS)
