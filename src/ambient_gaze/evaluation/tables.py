"""The summary's figures, laid out for people."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

_NAMES = {"recording": ("recording", ""), "variant": ("variant", "")}
# Each table's figures, with their headings and formats.
ACCURACY = _NAMES | {
    "scored_on": ("against", ""),
    "points": ("points", "d"),
    "points_estimated": ("estimated", "d"),
    "error_deg": ("mean °", ".2f"),
    "median_deg": ("median °", ".2f"),
    "p95_deg": ("95th pct °", ".2f"),
    "late_deg": ("2nd half °", ".2f"),
    "error_mm": ("mean mm", ".1f"),
    "error_px": ("mean px", ".0f"),
    "coverage": ("in ellipse", ".0%"),
}
QUALITY = _NAMES | {
    "frames": ("frames", "d"),
    "duration_s": ("seconds", ".0f"),
    "labels_learned": ("labels learned", "d"),
    "rms_s2s_deg": ("RMS-S2S °", ".2f"),
    "std_deg": ("STD °", ".2f"),
    "data_loss": ("data loss", ".1%"),
    "no_face": ("no face", ".1%"),
    "blinking": ("blinking", ".1%"),
    "eyes_hidden": ("eyes hidden", ".1%"),
    "damaged_frames": ("damaged frames", "d"),
}
HEAD = _NAMES | {
    **{f"head_{axis}_deg": (f"{axis} °", ".2f") for axis in ("yaw", "pitch", "roll")},
    **{f"head_{axis}_mm": (f"{axis} mm", ".1f") for axis in "xyz"},
    "head_neutral_deg": ("neutral pose °", ".1f"),
    "head_scale": ("scale", ".3f"),
}
_PRINTED = {name: layout for name, layout in ACCURACY.items() if name not in ("p95_deg", "coverage")} | {
    name: QUALITY[name] for name in ("rms_s2s_deg", "data_loss")
}
Layout = Mapping[str, tuple[str, str]]


def cells(rows: Sequence[Mapping[str, Any]], layout: Layout) -> list[list[str]]:
    """The headings, then each row."""
    body = [[_shown(row[name], form) for name, (_, form) in layout.items()] for row in rows]
    return [[heading for heading, _ in layout.values()], *body]


def with_head_truth(rows: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    return [row for row in rows if math.isfinite(row["head_yaw_deg"])]


def text_table(rows: Sequence[Mapping[str, Any]]) -> str:
    tables = ((rows, _PRINTED), (with_head_truth(rows), HEAD | {"head_yaw_deg": ("head yaw °", ".2f")}))
    return "\n\n".join(_aligned(cells(chosen, layout)) for chosen, layout in tables if chosen)


def _shown(value: Any, form: str) -> str:
    if isinstance(value, str):
        return "".join(letter if letter.isprintable() else " " for letter in value) or "–"
    return format(value, form) if math.isfinite(value) else "–"


def _aligned(table: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(f"{cell:{'<' if index < len(_NAMES) else '>'}{widths[index]}}" for index, cell in enumerate(row))
        for row in table
    )
