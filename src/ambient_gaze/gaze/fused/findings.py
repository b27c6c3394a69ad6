"""What the model has concluded about the desk and the labels, in sentences for users."""

import numpy as np

from ambient_gaze.gaze.estimator import Findings
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.posterior import Prior

SURE = 0.8  # the chance from which a finding is told
LEAST_TILT_DEG, LEAST_TILT_DEVIATIONS = 8.0, 3.0
LATEST_LABELS, SAME_SPOT_M = 8, 0.02


def findings_of(model: Model, known: Prior) -> Findings:
    if not model.samples:
        return Findings()
    disbelieved = int((model.is_disbelieved & model.samples["is_of_this_run"]).sum()) + model.disbelieved_and_dropped
    return Findings(disbelieved, setup=(*_of_the_desk(model), *_of_the_tilt(known)), likely_causes=_causes(model))


def _of_the_desk(model: Model) -> list[str]:
    desk, desks = model.desk, model.rivals.desks
    found = []

    def is_sure(agreeing: list[bool]) -> bool:
        return model.rivals.chance_of(np.array(agreeing)) >= SURE

    if desk.mirrored:
        found.append("the camera's pictures are mirrored; set `mirrored` and learn anew, to mend the head's pose too")
    if desk.y_upward:
        found.append("the labels count y upward from the bottom; screen pixels count it down from the top")
    if desk.label_scale != 1:
        how = (
            f"{desk.label_scale:g} times too small"
            if desk.label_scale > 1
            else f"{1 / desk.label_scale:g} times too large"
        )
        found.append(f"the labels are about {how} for the screen's pixels, as with display scaling")
    if desk.side and is_sure([other.side == desk.side for other in desks.all]):
        found.append(f"the camera seems to be {desk.side}; `camera_xyz_m` in the screen file states its place")
    is_off_alike = [(other.size - 1) * (desk.size - 1) > 0 for other in desks.all]
    if desks.stated and desk.size != 1 and is_sure(is_off_alike):
        found.append(
            f"the screen is about {desk.size * desks.stated.width_m:.2f} m wide and not {desks.stated.width_m:.2f} m, "
            f"or the focal length is {1 / desk.size:.1f} times the one in use"
        )
    return found


def _of_the_tilt(known: Prior) -> list[str]:
    off_deg, deviation_deg = np.degrees([abs(known.placement.numbers[0]), np.sqrt(known.placement_covariance[0, 0])])
    if off_deg < max(LEAST_TILT_DEG, LEAST_TILT_DEVIATIONS * deviation_deg):
        return []
    tilt_deg = known.placement.tilt_deg
    return [f"the camera seems tilted {abs(tilt_deg):.0f}° {'down' if tilt_deg > 0 else 'up'} against the screen"]


def _causes(model: Model) -> tuple[str, ...]:
    latest = np.flatnonzero(model.samples["is_of_this_run"] & ~model.samples["watched"])[-LATEST_LABELS:]
    disbelieved = latest[model.is_disbelieved[latest]]
    if 2 * len(disbelieved) <= LATEST_LABELS:
        return ()
    points_m = model.samples["target_m"][disbelieved]
    if np.median(np.linalg.norm(points_m - np.median(points_m, axis=0), axis=1)) < SAME_SPOT_M:
        return ("one spot is labelled again and again while the eyes are elsewhere",)
    return ("the labels do not follow the eyes: they may be someone else's, for another screen, or on another clock",)
