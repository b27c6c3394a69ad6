"""Label tables: `frame,x,y[,kind]`, with `t` in place of `frame`, and with `z` for 3D targets."""

import logging
from pathlib import Path
from typing import cast, get_args

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.labels.label import Label, LabelKind
from ambient_gaze.recordings.schedule import Schedule
from ambient_gaze.recordings.tables import Table

_COLUMNS = {f"{axis}{unit}": axis for axis in "xyz" for unit in ("", "_px", "_m")} | {"kind": "kind", "type": "kind"}


class LabelTable:
    """Hands out a table's labels as the frames of its recording go by."""

    def __init__(self, schedule: Schedule, kinds: list[LabelKind], points: Array) -> None:
        self.kinds, self._schedule, self._points = kinds, schedule, points

    def due(self, index: int, stamp_ns: int) -> list[Label]:
        """Call it after each frame, with the frame's number and stamp. Frame 0 starts the table again."""
        return [
            Label(own_ns, self.kinds[row], self._points[row, : 3 if self.kinds[row] == "target" else 2])
            for row, own_ns in self._schedule.due(index, stamp_ns)
        ]

    @property
    def remaining(self) -> int:
        return self._schedule.remaining


def read_labels(path: str | Path) -> LabelTable:
    table = Table(path, _COLUMNS, text_columns=("kind",))
    if missing := [name for name in "xy" if name not in table.cells]:
        raise InputError(f"{path} has no column {' or '.join(missing)}; its header should be frame,x,y[,kind]")
    moments, by_frame = table.moments()
    points = np.column_stack([table.numbers(axis) for axis in "xyz"])
    has_z = np.isfinite(points[:, 2])
    kinds = [cell.lower() for cell in table.cells.get("kind", [""] * len(points))]
    kinds = [kind or ("target" if in_space else "click") for kind, in_space in zip(kinds, has_z, strict=True)]
    for row, kind in enumerate(kinds):
        if kind not in get_args(LabelKind):
            raise table.fault(row, f"kind is {kind[:40]!r}, not one of {', '.join(get_args(LabelKind))}")
        if kind == "target" and not has_z[row]:
            raise table.fault(row, "a target needs x, y and z, in metres in the camera's optical frame")
    whole = np.isfinite(points[:, :2]).all(1)
    if not whole.all():
        fault = table.fault(int(whole.argmin()), f"no x or y; rows like this are left out ({np.sum(~whole)} in all)")
        logging.getLogger(__name__).warning(str(fault))
    if not table.lines:
        logging.getLogger(__name__).warning("%s has a header and no labels", path)
    order = [row for row in np.argsort(moments, kind="stable") if whole[row]]
    return LabelTable(Schedule(moments[order], by_frame), [cast(LabelKind, kinds[row]) for row in order], points[order])
