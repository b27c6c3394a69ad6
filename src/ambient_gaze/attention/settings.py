"""Settings of the attention stage, and of the frames in TF."""

from pydantic import Field

from ambient_gaze.settings import Settings


class AttentionSettings(Settings):
    regions: str = Field("", description="YAML file of named regions. Without one they are `camera` and `screen`.")
    region_pull_deg: float = Field(
        20.0,
        ge=0,
        le=90,
        description="A small object draws as many looks as a square of empty space this wide. With 0, and for "
        "any area of a screen, the probability is simply that of the gaze ray hitting it.",
    )
    enter_probability: float = Field(0.5, gt=0, le=1, description="A region this probable becomes the attended one.")
    leave_probability: float = Field(0.25, gt=0, le=1, description="It stays so until it is less probable than this.")
    switch_time_s: float = Field(0.06, ge=0, le=10, description="How long a change of region must last to count.")
    dwell_time_s: float = Field(0.8, gt=0, le=600, description="Attention that lasts this long gives a dwell event.")
    lost_time_s: float = Field(0.5, gt=0, le=60, description="How long attention is held through blinks and dropouts.")
    fixation_radius_deg: float = Field(2.0, gt=0, le=20, description="How far gaze may stray within one fixation.")
    fixation_time_s: float = Field(0.1, gt=0, le=10, description="The shortest fixation.")


class TfSettings(Settings):
    screen_frame: str = Field(
        "screen", min_length=1, description="The screen's name in TF. Give each instance with a screen its own."
    )
