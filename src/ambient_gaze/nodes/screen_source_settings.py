"""Settings of the screen_source node. This module does not need ROS."""

from pydantic import Field

from ambient_gaze.nodes.settings import CameraInputSettings, ScreenSettings
from ambient_gaze.saliency.settings import StimulusSettings


class ScreenSourceSettings(CameraInputSettings, ScreenSettings, StimulusSettings):
    show_stimulus: bool = Field(True, description="Play the stimulus full screen, where there is a display.")
    capture_screen: bool = Field(False, description="Learn from whatever the desktop shows (X11).")
    capture_rate_hz: float = Field(10.0, ge=1, le=60, description="How often the desktop is captured.")
