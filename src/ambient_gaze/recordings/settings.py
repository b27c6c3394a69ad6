"""Settings for reading cameras and recordings."""

from pydantic import Field

from ambient_gaze.settings import Settings


class OrientationSettings(Settings):
    mirrored: bool = Field(False, description="The pictures are mirrored, as in a selfie preview.")
    rotation_deg: int = Field(
        0, ge=0, le=270, multiple_of=90, description="The clockwise turn that sets the pictures upright."
    )


class TopicSettings(Settings):
    image_topic: str = Field("", description="The camera's topic in a bag; needed only when it holds several cameras.")
    camera_info_topic: str = Field("", description="The calibration's topic in a bag, if it is not beside the images.")


class SourceSettings(TopicSettings, OrientationSettings):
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
    stimulus: str = Field("", description="A video of what filled the screen, starting together with the input.")
    folder_rate_hz: float = Field(30.0, ge=0.01, le=1000, description="The frame rate of a folder of images.")
