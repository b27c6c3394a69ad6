"""Settings for reading cameras and recordings."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from ambient_gaze.saliency.settings import StimulusSettings
from ambient_gaze.settings import Settings

OPTICAL_FRAME = "camera_optical_frame"
_SLOWEST_FOLDER_HZ = 0.01


def _checked_folder_rate(rate_hz: float) -> float:
    if 0 < rate_hz < _SLOWEST_FOLDER_HZ:
        raise ValueError(f"give at least {_SLOWEST_FOLDER_HZ}, or 0")
    return rate_hz


def known_mirroring(mirrored: bool, from_a_bag: bool) -> bool | None:
    """For checking against a profile. Left unset, it says nothing of a bag, which `record` may have set right."""
    return None if from_a_bag and not mirrored else mirrored


class PictureSettings(Settings):
    mirrored: bool = Field(False, description="The pictures are mirrored, as in a selfie preview.")
    rotation_deg: int = Field(
        0, ge=0, le=270, multiple_of=90, description="The clockwise turn that sets the pictures upright."
    )
    field_of_view_deg: float = Field(
        0.0,
        ge=0,
        le=150,
        description="The camera's view from corner to corner, used if it has no calibration. 0: a typical webcam's.",
    )

    @field_validator("field_of_view_deg")
    @classmethod
    def _is_in_degrees(cls, view_deg: float) -> float:
        if 0 < view_deg <= math.pi:
            raise ValueError("give degrees and not radians, or 0 if unknown")
        return view_deg


class TopicSettings(Settings):
    image_topic: str = Field("", description="The camera's topic in a bag; needed only when it holds several cameras.")
    camera_info_topic: str = Field("", description="The calibration's topic in a bag, if it is not beside the images.")
    remap: str = Field(
        "", description="Other names of a bag's topics, with commas between, such as labels/click:=/clicked_point."
    )


class SourceSettings(TopicSettings, PictureSettings, StimulusSettings):
    """What goes with a video, folder or bag. A file named here takes the place of what a bag holds."""

    camera_info: str = Field("", description="A ROS camera_info YAML; without it, a typical webcam is assumed.")
    screen: str = Field(
        "",
        description="YAML: width_px, height_px, width_m, height_m; optionally camera_xyz_m and camera_tilt_deg. "
        "Without it there is no gaze point.",
    )
    labels: str = Field(
        "",
        description="CSV: frame,x,y[,kind], or t (seconds) in place of frame; kind is click (default), dot, "
        "reference, or target (x,y,z in metres). `none` ignores a bag's labels.",
    )
    folder_rate_hz: Annotated[float, AfterValidator(_checked_folder_rate)] = Field(
        0.0,
        ge=0,
        le=1000,
        description="The frame rate of a folder of images. 0: by the clock in their names, or else 30.",
    )

    @property
    def files(self) -> list[str]:
        return [self.camera_info, self.screen, self.labels, self.stimulus]


class RecordSettings(Settings):
    image_format: Literal["jpeg", "png", "raw"] = Field(
        "jpeg", description="How pictures are stored: png and raw lose nothing, and jpeg is several times smaller."
    )
    jpeg_quality: int = Field(95, ge=50, le=100, description="Lower is smaller, and blurs the eyes.")


class TruthSettings(Settings):
    truth: str = Field(
        "",
        description="CSV: frame (or t), with gaze_x,gaze_y[,distance_m], target_x,_y,_z, or head_x..head_qw. "
        "Or a bag's topic of true points; a bag's truth/* topics are found unasked, and `none` ignores them.",
    )
