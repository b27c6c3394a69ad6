"""One piece of evidence of where someone looked."""

from dataclasses import dataclass
from typing import Literal

from ambient_gaze.arrays import Array

LabelKind = Literal["click", "dot", "reference", "target"]


@dataclass(frozen=True, eq=False)
class Label:
    stamp_ns: int  # its own moment; after the labeller, the stamp of the frame to learn from
    kind: LabelKind
    point: Array  # (2,) screen pixels; for a target, (3,) metres in the optical frame
