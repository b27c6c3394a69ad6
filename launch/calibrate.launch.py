"""Teaches the tracker in a full-screen window and saves a profile. `--show-args` describes every argument."""

from ambient_gaze.bringup.calibration_plan import CALIBRATION_SETTINGS, plan_calibration
from ambient_gaze.ros.launching import describe


def generate_launch_description():
    return describe(plan_calibration, CALIBRATION_SETTINGS)
