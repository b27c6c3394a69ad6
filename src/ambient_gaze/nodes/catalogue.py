"""Every node and its settings. This module does not need ROS."""

from importlib import import_module
from typing import TYPE_CHECKING

from ambient_gaze.attention.settings import AttentionSettings, TfSettings
from ambient_gaze.nodes import settings
from ambient_gaze.nodes.recorder_settings import RecorderSettings
from ambient_gaze.nodes.screen_source_settings import ScreenSourceSettings
from ambient_gaze.nodes.window_settings import CalibratorSettings, ViewerSettings
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.settings import Settings

if TYPE_CHECKING:
    from ambient_gaze.nodes.base import StageNode

# In the order of the data's flow, which is also the order in which nodes that share a process finish.
NODES: dict[str, type[Settings]] = {
    "camera": settings.CameraSettings,
    "player": settings.PlayerSettings,
    "head_tracker": settings.HeadTrackerSettings,
    "eye_cropper": settings.CameraInputSettings,
    "labeller": settings.LabellerSettings,
    "screen_source": ScreenSourceSettings,
    "saliency": SaliencySettings,
    "gaze_estimator": settings.GazeEstimatorSettings,
    "attention": AttentionSettings,
    "tf_broadcaster": TfSettings,
    "visualiser": settings.CameraInputSettings,
    "viewer": ViewerSettings,
    "calibrator": CalibratorSettings,
    "recorder": RecorderSettings,
}
SETTING_NAMES = frozenset(name for group in NODES.values() for name in group.model_fields)


def node_class(name: str) -> type["StageNode"]:
    return getattr(import_module(f"ambient_gaze.nodes.{name}"), name.title().replace("_", "") + "Node")
