"""Scoring recordings, and reports. `evaluate` and `track` are the way in from Python."""

from ambient_gaze.evaluation.api import Evaluation, evaluate, track
from ambient_gaze.evaluation.results import Run

__all__ = ["Evaluation", "Run", "evaluate", "track"]
