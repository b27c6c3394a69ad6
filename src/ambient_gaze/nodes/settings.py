"""Settings that only the live nodes have. This module does not need ROS."""

from typing import Literal

from pydantic import Field

from ambient_gaze.gaze.settings import GazeSettings, ProfileSettings
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.recordings.settings import OrientationSettings, SourceSettings
from ambient_gaze.settings import Settings

_OFFLINE = SourceSettings.model_fields


class PlaybackSettings(Settings):
    rate: float = Field(1.0, ge=0.01, le=100, description="How fast a file or bag plays; 1 is as it was recorded.")
    loop: bool = Field(False, description="Start a file or bag again when it ends.")
    wait_for_nodes: str = Field(
        "", description="Names of nodes, between spaces, that must be up before a file or bag starts to play."
    )


class CameraSettings(PlaybackSettings):
    source: str = Field("0", description="A camera (its number, or a /dev path), a video, or a folder of images.")
    camera_info: str = _OFFLINE["camera_info"]  # type: ignore[assignment]
    folder_rate_hz: float = _OFFLINE["folder_rate_hz"]  # type: ignore[assignment]
    frame_id: str = Field("camera_optical_frame", min_length=1, description="The name of the optical frame.")
    width_px: int = Field(0, ge=0, le=8192, description="Asked of a camera. 0: as in camera_info, or else 1280.")
    height_px: int = Field(0, ge=0, le=8192, description="Asked of a camera. 0: as in camera_info, or else 720.")
    frame_rate_hz: float = Field(30.0, ge=1, le=240, description="Asked of a camera.")


class CameraInputSettings(OrientationSettings):
    image_transport: Literal["auto", "raw", "compressed"] = Field(
        "auto", description="Take `camera/image_raw`, or its `/compressed`. auto: raw wherever it is offered."
    )


class HeadTrackerSettings(CameraInputSettings, ProfileSettings, HeadSettings):
    """The profile is only read here, for the face in it."""


class MonitorSettings(Settings):
    monitor: str = Field("", description="The monitor that the camera sits on, by its name. Empty: the primary one.")


class ScreenSettings(MonitorSettings):
    screen: str = Field(
        "auto",
        min_length=1,
        description="A screen file, `auto` (that of a bag being played, or else the system's monitor if it has one), "
        "or `none`. With no screen there is a ray and no point.",
    )


class LabellerSettings(MonitorSettings):
    labels: str = Field("", description="CSV of labels to play with the camera node's file: frame,x,y[,kind].")
    mouse: bool = Field(False, description="Learn from clicks anywhere on the desktop (X11). Keys are never read.")


class GazeEstimatorSettings(OrientationSettings, ScreenSettings, GazeSettings):
    """The orientation tells which camera a profile is being used with."""
