"""The tables that `track` and `evaluate` write: a row for every input frame, and a row for every event."""

import math
from collections.abc import Sequence
from typing import Any

from ambient_gaze.attention.events import Event
from ambient_gaze.files.outputs import text_cell
from ambient_gaze.files.recording import Moment
from ambient_gaze.pipeline import FrameResult

HEAD_POSITION, HEAD_QUATERNION = ("head_x", "head_y", "head_z"), ("head_qx", "head_qy", "head_qz", "head_qw")
POINT, COVARIANCE = ("gaze_x", "gaze_y"), ("gaze_cov_xx", "gaze_cov_xy", "gaze_cov_yy")
DIRECTION = ("gaze_dx", "gaze_dy", "gaze_dz")
_FORMATS = {
    "frame": "%d",
    "t": "%.6f",
    "face": "%d",
    **dict.fromkeys(HEAD_POSITION + HEAD_QUATERNION, "%.6f"),
    **dict.fromkeys(POINT + COVARIANCE, "%.2f"),
    "blink": "%d",
    **dict.fromkeys(DIRECTION, "%.6f"),
    "gaze_sd_deg": "%.3f",
    "region_probability": "%.3f",
    "dwell_s": "%.3f",
}
NUMBER_COLUMNS = tuple(_FORMATS)
TEXT_COLUMNS = ("region", "eye_state")
FRAME_HEADER = ",".join((*NUMBER_COLUMNS, *TEXT_COLUMNS))
EVENT_COLUMNS = ("kind", "start_s", "end_s", "duration_s", "region", *POINT, *DIRECTION)
_ROW_FORMAT = ",".join(_FORMATS.values())
_NONE = [math.nan]


def frame_numbers(moment: Moment, result: FrameResult) -> list[float]:
    """The values of NUMBER_COLUMNS, with NaN where there is none."""
    pose, point, ray, focus = _NONE * 7, _NONE * 5, _NONE * 4, _NONE * 2
    if head := result.head:
        pose = head.pose.position_m.tolist() + head.pose.quaternion_xyzw.tolist()
    if gaze := result.gaze:
        ray = [*gaze.direction.tolist(), math.degrees(math.sqrt(max(gaze.direction_covariance.trace(), 0) / 2))]
        if gaze.point_px is not None and gaze.covariance_px2 is not None:
            (xx, xy), (_, yy) = gaze.covariance_px2.tolist()
            point = [*gaze.point_px.tolist(), xx, xy, yy]
    if (attention := result.attention) and attention.region:
        focus = [attention.probability, attention.dwell_s]
    return [moment.index, moment.elapsed_s, head is not None, *pose, *point, result.blink, *ray, *focus]


def frame_texts(result: FrameResult) -> tuple[str, str]:
    """The values of TEXT_COLUMNS."""
    region = result.attention.region if result.attention else ""
    return region, "" if result.eye_state is None else result.eye_state.name.lower()


def frame_line(numbers: list[float], texts: Sequence[str]) -> str:
    region, eye_state = texts
    return f"{(_ROW_FORMAT % tuple(numbers)).replace('nan', '')},{region and text_cell(region)},{eye_state}\n"


def event_row(event: Event, moment: Moment) -> dict[str, Any]:
    """`moment` is the latest one, which ties the event's stamps to the table's time."""
    end_s = moment.elapsed_s - max(moment.stamp_ns - event.end_ns, 0) / 1e9
    point = _NONE * 2 if event.point_px is None else event.point_px.tolist()
    direction = _NONE * 3 if event.direction is None else event.direction.tolist()
    values = (event.kind, max(0.0, end_s - event.duration_s), end_s, event.duration_s, event.region, *point, *direction)
    return dict(zip(EVENT_COLUMNS, values, strict=True))
