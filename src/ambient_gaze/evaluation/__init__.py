"""Scoring recordings, and reports. `evaluate` and `track` are the way in from Python."""

from ambient_gaze.evaluation.api import evaluate, track
from ambient_gaze.evaluation.results import Evaluation, Run

__all__ = ["Evaluation", "Run", "evaluate", "track"]
