"""What a video, folder or bag gives for each frame, before any setting is applied."""

from dataclasses import dataclass, field

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.geometry.camera import Camera


@dataclass(eq=False)
class Shot:
    stamp_ns: int
    image: Array | None  # None if it is damaged
    logged_ns: int | None = None  # when a bag's recorder got it, on the recorder's clock
    calibration: Camera | None = None
    labels: list[Label] = field(default_factory=list)
    shown: list[ScreenImage] = field(default_factory=list)
