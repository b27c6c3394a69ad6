"""Settings of a guided calibration."""

from typing import Literal

from pydantic import Field

from ambient_gaze.errors import InputError
from ambient_gaze.settings import Settings

DEFAULT_PROFILE = "profile.npz"


class CalibrationSettings(Settings):
    mode: Literal["quick", "lu", "game"] = Field(
        "quick", description="quick: 17 dots. lu: Lu et al.'s 33 dots and 4 head turns. game: click the targets."
    )
    dot_time_s: float = Field(1.5, ge=0.1, le=10, description="How long each dot is shown.")
    game_targets: int = Field(60, ge=1, le=2000, description="How many targets the game has.")


def check_method(method: str, mode: str) -> None:
    """Refuse a pair that would end with nothing learned."""
    if method == "saliency_gp":
        raise InputError("method saliency_gp learns from watching, not from dots or clicks: run it with a stimulus")
    if method == "synthesis" and mode != "lu":
        raise InputError("method synthesis needs the 33 dots and 4 head turns: choose mode lu")
