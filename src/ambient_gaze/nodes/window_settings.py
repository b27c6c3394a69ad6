"""Settings of the viewer and the calibrator. This module does not need ROS."""

from pydantic import Field

from ambient_gaze.desktop.calibration.settings import CalibrationSettings
from ambient_gaze.nodes.settings import CameraInputSettings, MonitorSettings


class ViewerSettings(CameraInputSettings, MonitorSettings):
    window_clicks: bool = Field(True, description="Learn from clicks in the viewer's window.")


class CalibratorSettings(CameraInputSettings, MonitorSettings, CalibrationSettings):
    """The profile is the gaze estimator's."""
