"""The nodes of `ambient-gaze calibrate` and calibrate.launch.py."""

from collections.abc import Mapping, Sequence
from typing import Any

from ambient_gaze.bringup.catalogue import NODES
from ambient_gaze.bringup.plan import LiveSettings, Plan, plan_live
from ambient_gaze.desktop.calibration.settings import DEFAULT_PROFILE, check_method
from ambient_gaze.desktop.monitors import find_monitor
from ambient_gaze.desktop.session import has_display
from ambient_gaze.errors import InputError
from ambient_gaze.settings import Settings

_STAGES = ("calibrator", "camera", "head_tracker", "gaze_estimator")
CALIBRATION_SETTINGS: tuple[type[Settings], ...] = (LiveSettings, *(NODES[name] for name in _STAGES))
# Only the window may teach, or the test would be learned from. A parameter file may well say otherwise, for `run`.
FIXED = {
    **dict.fromkeys(("freeze", "mouse", "view", "capture_screen", "external_screen_image"), False),
    **dict.fromkeys(("labels", "stimulus", "nodes"), ""),
}


def plan_calibration(given: Mapping[str, Any], extra_nodes: Sequence[str] = ()) -> Plan:
    given, names = {**given, **FIXED}, ["calibrator", *extra_nodes]
    plan = plan_live(given, names)
    estimator = plan.nodes["gaze_estimator"]
    check_method(estimator["method"], plan.nodes["calibrator"]["mode"])
    if estimator["screen"] == "none":
        raise InputError("calibration needs a screen; without one, teach with 3D points on labels/target")
    if not has_display() or find_monitor(estimator["monitor"]) is None:
        raise InputError("calibration needs a desktop, and DISPLAY names none; without one, teach on labels/target")
    return plan if estimator["profile"] else plan_live(given | {"profile": DEFAULT_PROFILE}, names)
