"""Settings of the recorder node. This module does not need ROS."""

import time

from pydantic import Field

from ambient_gaze.nodes.settings import CameraInputSettings
from ambient_gaze.recordings.settings import RecordSettings


class RecorderSettings(CameraInputSettings, RecordSettings):
    out: str = Field("", description="The bag's folder, which must be new. Empty: one named after the date and time.")
    outputs: bool = Field(False, description="Live only: also record head pose and gaze.")
    duration_s: float = Field(0.0, ge=0, le=1e6, description="Stop after this much of the session. 0: do not.")

    def bag_path(self) -> str:
        return self.out or time.strftime("gaze_%Y_%m_%d-%H_%M_%S")
