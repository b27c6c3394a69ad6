"""Where the person really looked and how their head really stood, from a table or from a bag's topics."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.files.bags.message_types import POINT
from ambient_gaze.files.bags.messages import stamp_ns_of, xyz_of
from ambient_gaze.files.bags.source import BagSource
from ambient_gaze.files.bags.topics import named_topic
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.schedule import Schedule
from ambient_gaze.files.tables import Table
from ambient_gaze.labels.units import mostly_in_wrong_unit, unit_fault

# Each kind of truth is a topic `truth/<kind>` in a bag, and these columns in a table.
TRUTH_COLUMNS = {
    "point": ("gaze_x", "gaze_y"),
    "target": ("target_x", "target_y", "target_z"),
    "head": ("head_x", "head_y", "head_z", "head_qx", "head_qy", "head_qz", "head_qw"),
    "distance": ("distance_m",),
}
_FARTHEST_EYES_M = 20.0  # from a camera or a screen; in centimetres, the nearest are farther


@dataclass(frozen=True, eq=False)
class Series:
    schedule: Schedule
    values: Array  # (rows, columns)

    def per_frame(self, stamps_ns: Array) -> Array:
        """(frames, columns), with NaN for a frame that has no truth."""
        padded = np.vstack([self.values, np.full(self.values.shape[1], np.nan)])
        return padded[self.schedule.row_of_each_frame(stamps_ns)]


def read_truth(truth: str, recording: Recording) -> dict[str, Series]:
    """`truth` is as in TruthSettings. Only the kinds that have a value are returned."""
    bag = recording.bag
    if truth == "none" or not (truth or bag):
        return {}
    if bag is None or Path(truth).suffix or Path(truth).expanduser().is_file():
        found = _from_table(truth)
    else:
        found = _from_topics(truth, bag)
    for kind, series in found.items():
        if fault := _unit_fault(kind, series.values):
            raise InputError(f"{truth or recording.path}: the true {','.join(TRUTH_COLUMNS[kind][:3])} lies {fault}")
    return found


def _unit_fault(kind: str, values: Array) -> str:
    if kind in ("point", "target"):
        return unit_fault(values) if mostly_in_wrong_unit(values) else ""
    farthest_m = np.abs(values[:, :3]).max()
    return (
        f"at {farthest_m:g} m; give metres, and not millimetres or centimetres" if farthest_m > _FARTHEST_EYES_M else ""
    )


def _from_topics(truth: str, bag: BagSource) -> dict[str, Series]:
    topics = {kind: bag.topics.others.get(f"truth/{kind}") for kind in TRUTH_COLUMNS}
    topics["point"] = named_topic(bag.bag, truth, POINT) or topics["point"]
    return {kind: series for kind, name in topics.items() if name and (series := _from_topic(bag, kind, name))}


def _from_table(path: str) -> dict[str, Series]:
    table = Table(
        path, {name: name for names in TRUTH_COLUMNS.values() for name in names} | {"x": "gaze_x", "y": "gaze_y"}
    )
    moments, by_frame = table.moments()
    found = {
        kind: _series(kind, moments, np.column_stack([table.numbers(name) for name in names]), by_frame)
        for kind, names in TRUTH_COLUMNS.items()
    }
    if not (found["point"] or found["target"] or found["head"]):
        raise InputError(f"{path} holds no truth: it needs gaze_x,gaze_y, or target_x,_y,_z, or head_x to head_qw")
    return {kind: series for kind, series in found.items() if series}


def _from_topic(bag: BagSource, kind: str, name: str) -> Series | None:
    rows = np.array([(stamp_ns_of(message) / 1e9, *_values(kind, message)) for message in bag.parsed(name)])
    return _series(kind, rows[:, 0], rows[:, 1:], by_frame=False, stamped=True) if len(rows) else None


def _values(kind: str, message: Any) -> Array:
    if kind == "distance":
        return np.array([message.range])
    if kind == "head":
        pose = getattr(message.pose, "pose", message.pose)
        return np.r_[xyz_of(pose.position), xyz_of(pose.orientation), pose.orientation.w]
    return xyz_of(message.point)[: len(TRUTH_COLUMNS[kind])]


def _series(kind: str, moments: Array, values: Array, by_frame: bool, stamped: bool = False) -> Series | None:
    usable: Any = np.isfinite(values).all(1) & (values[:, 3:].any(1) if kind == "head" else True)
    order = [row for row in np.argsort(moments, kind="stable") if usable[row]]
    return Series(Schedule(moments[order], by_frame, stamped), values[order]) if order else None
