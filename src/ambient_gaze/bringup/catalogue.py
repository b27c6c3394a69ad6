"""Every node and its settings."""

from ambient_gaze.attention.settings import AttentionSettings, TfSettings
from ambient_gaze.bringup import settings
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.settings import Settings

# In the order of the data's flow, which is also the order in which nodes that share a process finish.
NODES: dict[str, type[Settings]] = {
    "camera": settings.CameraSettings,
    "player": settings.PlayerSettings,
    "head_tracker": settings.HeadTrackerSettings,
    "eye_cropper": settings.CameraInputSettings,
    "labeller": settings.LabellerSettings,
    "screen_source": settings.ScreenSourceSettings,
    "saliency": SaliencySettings,
    "gaze_estimator": settings.GazeEstimatorSettings,
    "attention": AttentionSettings,
    "tf_broadcaster": TfSettings,
    "visualiser": settings.CameraInputSettings,
    "viewer": settings.ViewerSettings,
    "calibrator": settings.CalibratorSettings,
    "recorder": settings.RecorderSettings,
}
SETTING_NAMES = frozenset(name for group in NODES.values() for name in group.model_fields)
