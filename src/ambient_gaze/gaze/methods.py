"""The estimators by name. Each is imported when asked for, since some load slow libraries."""

from importlib import import_module

from ambient_gaze.gaze.estimator import Estimator
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.screen import Screen

_CLASSES = {
    "fused": "FusedEstimator",
    "manifold": "ManifoldEstimator",
    "saliency_gp": "SaliencyGpEstimator",
    "synthesis": "SynthesisEstimator",
}


def new_estimator(settings: GazeSettings, screen: Screen | None, live: bool) -> Estimator:
    module = import_module(f"ambient_gaze.gaze.{settings.method}.estimator")
    return getattr(module, _CLASSES[settings.method])(settings, screen, live)
