"""Accuracy, precision and data loss of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.transform import Rotation

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.files.track_table import COVARIANCE, DIRECTION, HEAD_POSITION, HEAD_QUATERNION, POINT
from ambient_gaze.geometry.pose import Pose, unit, yaw_pitch_roll_deg
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.heard import PAIRING_TOLERANCE_NS
from ambient_gaze.labels.labeller import MEMORY_NS

Columns = Mapping[str, Array]
CHI2_95 = 5.991  # of two degrees of freedom
PRECISION_WINDOW_S = 0.2
HEAD_AXES = ("yaw_deg", "pitch_deg", "roll_deg", "x_mm", "y_mm", "z_mm")


@dataclass(frozen=True, eq=False)
class TruePoints:
    """Where the person looked in some of the frames: on the screen, or else in space. The rest is NaN."""

    source: str  # "truth", "labels" or ""
    frames: Array  # (n,)
    points_px: Array  # (n, 2)
    targets_m: Array  # (n, 3)
    distances_m: Array  # (n,)


def true_points(truth: Columns, labels: Sequence[tuple[int, Label]], stamps_ns: Array) -> TruePoints:
    """From the truth of each frame if that has gaze, or else from the labels, each with the frame it came after."""
    if "point" in truth or "target" in truth:
        widths = {"point": 2, "target": 3, "distance": 1}
        points, targets, distances = (
            truth.get(kind, np.full((len(stamps_ns), n), np.nan)) for kind, n in widths.items()
        )
        frames = np.flatnonzero(np.isfinite(points[:, 0]) | np.isfinite(targets[:, 0]))
        return TruePoints("truth", frames, points[frames], targets[frames], distances[frames, 0])
    paired = [(_own_frame(stamps_ns, index, label.stamp_ns), label.point) for index, label in labels]
    paired = sorted((pair for pair in paired if pair[0] >= 0), key=lambda pair: pair[0])
    values = np.full((len(paired), 6), np.nan)
    for row, (_, point) in zip(values, paired, strict=True):
        row[slice(0, 2) if len(point) == 2 else slice(2, 5)] = point
    frames = np.array([frame for frame, _ in paired], int)
    return TruePoints("labels" if paired else "", frames, values[:, :2], values[:, 2:5], values[:, 5])


def _own_frame(stamps_ns: Array, came_after: int, stamp_ns: int) -> int:
    """The frame of a label's moment, or -1. Its estimate was made before the label could be learned."""
    index = came_after
    while index > 0 and stamp_ns - MEMORY_NS < stamps_ns[index - 1] < stamps_ns[index] > stamp_ns:
        index -= 1
    while index + 1 < len(stamps_ns) and abs(stamps_ns[index + 1] - stamp_ns) < abs(stamps_ns[index] - stamp_ns):
        index += 1
    return index if abs(stamps_ns[index] - stamp_ns) <= PAIRING_TOLERANCE_NS else -1


def stacked(columns: Columns, names: Sequence[str]) -> Array:
    return np.column_stack([columns[name] for name in names])


def score_gaze(frames: Columns, true: TruePoints, screen: Screen | None, pose: Pose | None) -> dict[str, Array]:
    """One row for each true point. `pose` is the screen's. The errors are NaN where there was no estimate."""
    rows = {name: values[true.frames] for name, values in frames.items()}
    eye_m, miss_px = stacked(rows, HEAD_POSITION), stacked(rows, POINT) - true.points_px
    to_target_m = true.targets_m - eye_m
    aside_m = np.linalg.norm(np.cross(stacked(rows, DIRECTION), to_target_m), axis=1)
    error_rad = np.arctan2(aside_m, np.sum(stacked(rows, DIRECTION) * to_target_m, axis=1))
    inside = (np.degrees(error_rad) / rows["gaze_sd_deg"]) ** 2
    if screen and pose:
        on_screen = np.isfinite(true.points_px[:, 0])
        distance_m = np.linalg.norm(pose.apply(screen.to_metres(true.points_px)) - eye_m, axis=1)
        distance_m = np.where(true.distances_m > 0, true.distances_m, distance_m)
        aside_m = np.where(on_screen, np.linalg.norm(miss_px * screen.pixel_m, axis=1), aside_m)
        error_rad = np.where(on_screen, np.arctan2(aside_m, distance_m), error_rad)
        (dx, dy), (xx, xy, yy) = miss_px.T, stacked(rows, COVARIANCE).T
        inside = np.where(on_screen, (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / (xx * yy - xy**2), inside)
    turn_deg = _turns_deg(stacked(rows, HEAD_QUATERNION))
    return {
        "frame": true.frames,
        "t": rows["t"],
        **dict(zip(("true_x", "true_y"), true.points_px.T, strict=True)),
        **dict(zip(("target_x", "target_y", "target_z"), true.targets_m.T, strict=True)),
        **{name: rows[name] for name in (*POINT, "gaze_sd_deg")},
        "error_deg": np.degrees(error_rad),
        "error_mm": 1000 * aside_m,
        "error_px": np.linalg.norm(miss_px, axis=1),
        "in_ellipse": np.where(np.isfinite(inside), inside < CHI2_95, np.nan),
        "head_yaw_deg": turn_deg[:, 0],
        "head_pitch_deg": turn_deg[:, 1],
        "head_distance_m": np.linalg.norm(eye_m, axis=1),
    }


def summarise(frames: Columns, samples: Columns, screen: Screen | None, pose: Pose | None) -> dict[str, float]:
    errors_deg, has_gaze = samples["error_deg"], np.isfinite(frames[DIRECTION[0]]) & (frames["blink"] == 0)
    directions = np.where(has_gaze[:, None], _steady_directions(frames, screen, pose), np.nan)  # a blink holds the gaze
    rms_deg, deviation_deg = precision_deg(frames["t"], directions, samples["frame"])
    return {
        "frames": len(has_gaze),
        "duration_s": float(frames["t"][-1]),
        "points": len(errors_deg),
        "points_estimated": int(np.isfinite(errors_deg).sum()),
        "error_deg": finite_mean(errors_deg),
        "median_deg": _percentile(errors_deg, 50),
        "p95_deg": _percentile(errors_deg, 95),
        "late_deg": finite_mean(errors_deg[len(errors_deg) // 2 :]),
        "error_mm": finite_mean(samples["error_mm"]),
        "error_px": finite_mean(samples["error_px"]),
        "coverage": finite_mean(samples["in_ellipse"]),
        "rms_s2s_deg": rms_deg,
        "std_deg": deviation_deg,
        "data_loss": float(np.mean(~has_gaze)),
        "no_face": float(np.mean(frames["face"] == 0)),
        "blinking": float(np.mean(frames["blink"] == 1)),
        "eyes_hidden": float(np.mean(frames["eye_state"] == "hidden")),
    }


def precision_deg(times_s: Array, directions: Array, steady_at: Array) -> tuple[float, float]:
    """RMS sample-to-sample distance and standard deviation: their medians over windows of 0.2 s without a gap.

    The windows end at the frames `steady_at`, where the eyes are known to rest. With none of those, all windows count
    and the median leaves out the saccades. So no fixation detector can favour a method.
    """
    period_s = np.median(np.diff(times_s)) if len(times_s) > 1 else 0
    length = max(3, round(PRECISION_WINDOW_S / period_s)) if period_s > 0 else len(times_s) + 1
    if length > len(times_s):
        return np.nan, np.nan
    steps2 = np.sum(np.diff(directions, axis=0) ** 2, axis=1)  # for small angles, the chord is the angle
    rms = np.sqrt(sliding_window_view(steps2, length - 1).mean(1))
    deviation = np.sqrt(sliding_window_view(directions, length, axis=0).var(2).sum(1))
    starts = steady_at[steady_at >= length - 1] - (length - 1) if len(steady_at) else slice(None)
    return _percentile(np.degrees(rms[starts]), 50), _percentile(np.degrees(deviation[starts]), 50)


def head_errors(frames: Columns, truth: Array | None) -> dict[str, float]:
    """Mean absolute errors, less the two constants that one camera cannot see: the neutral pose and the face's size."""
    names = [f"head_{name}" for name in (*HEAD_AXES, "neutral_deg", "scale")]
    if truth is None or not (both := np.isfinite(truth[:, 0]) & (frames["face"] == 1)).any():
        return dict.fromkeys(names, np.nan)
    positions_m, true_m = stacked(frames, HEAD_POSITION)[both], truth[both, :3]
    found, true = Rotation.from_quat(stacked(frames, HEAD_QUATERNION)[both]), Rotation.from_quat(truth[both, 3:])
    neutral, scale = (found.inv() * true).mean(), positions_m[:, 2].mean() / true_m[:, 2].mean()
    turn_deg = np.abs(_turns_deg((found * neutral).as_quat()) - _turns_deg(true.as_quat())).mean(0)
    shift_mm = 1000 * np.abs(positions_m / scale - true_m).mean(0)
    return dict(zip(names, map(float, (*turn_deg, *shift_mm, np.degrees(neutral.magnitude()), scale)), strict=True))


def finite_mean(values: Array) -> float:
    return float(values[np.isfinite(values)].mean()) if np.isfinite(values).any() else np.nan


def _percentile(values: Array, percent: float) -> float:
    return float(np.nanpercentile(values, percent)) if np.isfinite(values).any() else np.nan


def _turns_deg(quaternions: Array) -> Array:
    turns_deg, known = np.full((len(quaternions), 3), np.nan), np.isfinite(quaternions[:, 0])
    if known.any():
        turns_deg[known] = [yaw_pitch_roll_deg(matrix) for matrix in Rotation.from_quat(quaternions[known]).as_matrix()]
    return turns_deg


def _steady_directions(frames: Columns, screen: Screen | None, pose: Pose | None) -> Array:
    """Gaze points as seen from the head's mean place, so that a head moving under a fixed gaze adds no noise."""
    if not (screen and pose and frames["face"].any()):
        return stacked(frames, DIRECTION)
    return unit(pose.apply(screen.to_metres(stacked(frames, POINT))) - np.nanmean(stacked(frames, HEAD_POSITION), 0))
