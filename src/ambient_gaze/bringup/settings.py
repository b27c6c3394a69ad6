"""Settings that only the live nodes have."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ambient_gaze.desktop.calibration.settings import CalibrationSettings
from ambient_gaze.files.settings import OPTICAL_FRAME, PictureSettings, RecordSettings, SourceSettings
from ambient_gaze.gaze.settings import GazeSettings, ProfileSettings
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.saliency.settings import StimulusSettings
from ambient_gaze.settings import Settings, SettingsT

_EVERY_FRAME = "Slow a file or bag down when the nodes fall behind, so that they drop no frame."
_OFFLINE = SourceSettings.model_fields


def share_of(group: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
    """The group's own values, checked. YAML reads `source: 0` as a number, so numbers may stand for text."""
    fields = group.model_fields
    own = {name: value for name, value in values.items() if name in fields}
    texts = {name: str(value) for name, value in own.items() if fields[name].annotation is str and type(value) is int}
    return group.checked(own | texts)


def is_device(source: str) -> bool:
    return source.isdecimal() or source.startswith(("/dev/video", "/dev/v4l/")) or Path(source).is_char_device()


class PlaybackSettings(Settings):
    rate: float = Field(1.0, ge=0.01, le=100, description="How fast a file or bag plays; 1 is as it was recorded.")
    loop: bool = Field(False, description="Start a file or bag again when it ends.")
    every_frame: bool = Field(False, description=_EVERY_FRAME)
    wait_for_nodes: str = Field(
        "", description="Names of nodes, between spaces, that must be up before a file or bag starts to play."
    )


class CameraSettings(PlaybackSettings):
    source: str = Field("0", description="A camera (its number, or a /dev path), a video, or a folder of images.")
    camera_info: str = _OFFLINE["camera_info"]  # type: ignore[assignment]
    folder_rate_hz: float = _OFFLINE["folder_rate_hz"]  # type: ignore[assignment]
    frame_id: str = Field(OPTICAL_FRAME, min_length=1, description="The name of the optical frame.")
    width_px: int = Field(0, ge=0, le=8192, description="Asked of a camera. 0: as in camera_info, or else 1280.")
    height_px: int = Field(0, ge=0, le=8192, description="Asked of a camera. 0: as in camera_info, or else 720.")
    frame_rate_hz: float = Field(30.0, ge=1, le=240, description="Asked of a camera.")


class PlayerSettings(PlaybackSettings, SourceSettings):
    bag: str = Field("", description="The bag to play: its folder, or one .mcap or .db3 file.")
    every_frame: bool = Field(True, description=_EVERY_FRAME)
    start_paused: bool = Field(False, description="Wait for the service `player/resume`.")


class CameraInputSettings(PictureSettings):
    image_transport: Literal["auto", "raw", "compressed"] = Field(
        "auto", description="Take `camera/image_raw`, or its `/compressed`. auto: raw whenever it comes."
    )


class HeadTrackerSettings(CameraInputSettings, ProfileSettings, HeadSettings):
    """The profile is only read here, for the face in it."""


class MonitorSettings(Settings):
    monitor: str = Field("", description="The monitor that the camera sits on, by its name. Empty: the primary one.")


class ScreenSettings(MonitorSettings):
    screen: str = Field(
        "auto",
        min_length=1,
        description="A screen file; `topic`, the one on `screen/description`, as from a bag; `auto`, that or else "
        "the system's monitor; or `none`. With no screen there is a ray and no point.",
    )


class LabellerSettings(MonitorSettings):
    labels: str = Field("", description="CSV of labels to play with the camera node's file: frame,x,y[,kind].")
    mouse: bool = Field(False, description="Learn from clicks anywhere on the desktop (X11). Keys are never read.")


class GazeEstimatorSettings(ScreenSettings, GazeSettings):
    """Those of the stage, and where its screen comes from. It checks `mirrored` against the profile."""

    mirrored: bool = _OFFLINE["mirrored"]  # type: ignore[assignment]


class RecorderSettings(CameraInputSettings, RecordSettings):
    out: str = Field("", description="The bag's folder, which must be new. Empty: one named after the date and time.")
    outputs: bool = Field(False, description="Live only: also record head pose and gaze.")
    duration_s: float = Field(0.0, ge=0, le=1e6, description="Stop after this much of the session. 0: do not.")

    def bag_path(self) -> str:
        return self.out or time.strftime("gaze_%Y_%m_%d-%H_%M_%S")


class ScreenSourceSettings(CameraInputSettings, ScreenSettings, StimulusSettings):
    show_stimulus: bool = Field(True, description="Play the stimulus full screen, where there is a display.")
    capture_screen: bool = Field(False, description="Learn from whatever the desktop shows (X11).")
    capture_rate_hz: float = Field(10.0, ge=1, le=60, description="How often the desktop is captured.")


class ViewerSettings(CameraInputSettings, MonitorSettings):
    window_clicks: bool = Field(True, description="Learn from clicks in the viewer's window.")


class CalibratorSettings(CameraInputSettings, MonitorSettings, CalibrationSettings):
    """The profile is the gaze estimator's."""
