"""Camera in, gaze out, with each node in a process of its own. `--show-args` describes every argument."""

from ambient_gaze.bringup.plan import LIVE_SETTINGS, plan_live
from ambient_gaze.ros.launching import describe


def generate_launch_description():
    return describe(plan_live, LIVE_SETTINGS)
