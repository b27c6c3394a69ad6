"""Label tables: `frame,x,y[,kind]`, with `t` in place of `frame`, and with `z` for 3D targets."""

import logging
from pathlib import Path
from typing import cast, get_args

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label, LabelKind
from ambient_gaze.errors import InputError
from ambient_gaze.files.schedule import Schedule
from ambient_gaze.files.tables import Table
from ambient_gaze.labels.units import FARTHEST_TARGET_M, mostly_in_wrong_unit, unit_fault

_COLUMNS = {f"{axis}{unit}": axis for axis in "xyz" for unit in ("", "_px", "_m")} | {"kind": "kind", "type": "kind"}
_MOST_OFF_SCREEN_SHARE = 0.1


class LabelTable:
    """Hands out a table's labels as the frames of its recording go by."""

    def __init__(self, schedule: Schedule, kinds: list[LabelKind], points: Array) -> None:
        self.kinds, self.schedule, self._points = kinds, schedule, points

    def due(self, index: int, stamp_ns: int) -> list[Label]:
        """Call it after each frame, with the frame's number and stamp. Frame 0 starts the table again."""
        return [
            Label(own_ns, self.kinds[row], self._points[row, : 3 if self.kinds[row] == "target" else 2])
            for row, own_ns in self.schedule.due(index, stamp_ns)
        ]


def read_labels(path: str | Path) -> LabelTable:
    table = Table(path, _COLUMNS, text_columns=("kind",))
    if missing := [name for name in "xy" if name not in table.cells]:
        raise InputError(f"{path} has no column {' or '.join(missing)}; its header should be frame,x,y[,kind]")
    moments, by_frame = table.moments()
    points = np.column_stack([table.numbers(axis) for axis in "xyz"])
    whole = np.isfinite(points[:, :2]).all(1)
    kinds = _kinds(table, points)
    is_target = np.array([kind == "target" for kind in kinds], bool)
    for given in (points[whole & ~is_target, :2], points[whole & is_target]):
        if mostly_in_wrong_unit(given):
            what = "targets" if given.shape[1] == 3 else "labels"
            raise InputError(
                f"{path}: its {what} lie {unit_fault(given)} (a column `kind` tells a target from a click)"
            )
    if not whole.all():
        fault = table.fault(int(whole.argmin()), f"no x or y; rows like this are left out ({np.sum(~whole)} in all)")
        logging.getLogger(__name__).warning(str(fault))
    if not table.lines:
        logging.getLogger(__name__).warning("%s has a header and no labels", path)
    order = [row for row in np.argsort(moments, kind="stable") if whole[row]]
    return LabelTable(Schedule(moments[order], by_frame), [kinds[row] for row in order], points[order])


def _kinds(table: Table, points: Array) -> list[LabelKind]:
    stated = [cell.lower() for cell in table.cells.get("kind", [""] * len(points))]
    has_z = np.isfinite(points[:, 2])
    unstated_with_z = has_z & np.array([not kind for kind in stated], bool)
    kind_with_z = _kind_of_points_with_z(table, points[unstated_with_z])
    kinds = [kind or (kind_with_z if has_z[row] else "click") for row, kind in enumerate(stated)]
    for row, kind in enumerate(kinds):
        if kind not in get_args(LabelKind):
            raise table.fault(row, f"kind is {kind[:40]!r}, not one of {', '.join(get_args(LabelKind))}")
        if kind == "target" and not has_z[row]:
            raise table.fault(row, "a target needs x, y and z, in metres in the camera's optical frame")
    return cast(list[LabelKind], kinds)


def _kind_of_points_with_z(table: Table, points: Array) -> LabelKind:
    """A z makes a target, unless it is only the zero with which a PointStamped of pixels is exported."""
    flat = points[np.isfinite(points).all(1), :2]
    if points[:, 2].any() or not flat.any():
        return "target"
    if np.mean(flat.min(1) < 0) > _MOST_OFF_SCREEN_SHARE:  # the optical frame's origin is in the midst of things
        return "target"
    if flat.max() <= FARTHEST_TARGET_M:
        raise InputError(
            f"{table.path}: with z at 0 throughout, these may be targets in metres or points on the screen; add a "
            "column `kind`"
        )
    return "click"
