"""Settings of the saliency stage and of what is shown on the screen."""

from typing import Literal

from pydantic import Field

from ambient_gaze.gaze.settings import MethodSettings
from ambient_gaze.models import ModelSettings
from ambient_gaze.settings import Settings


class SaliencySettings(MethodSettings, ModelSettings):
    saliency_model: Literal["auto", "thesis", "sharp"] = Field(
        "auto",
        description="thesis: GBVS plus faces. sharp: finer, with enclosed regions too. auto: thesis for saliency_gp.",
    )
    saliency_faces: bool = Field(True, description="Add the face channel.")
    saliency_rate_hz: float = Field(10.0, ge=1, le=120, description="How often a moving picture is analysed, at most.")
    saliency_average_s: float = Field(0.35, ge=0, le=2, description="How far back the maps are averaged.")


class StimulusSettings(Settings):
    stimulus: str = Field("", description="A video that is on the screen, starting with the camera's first frame.")
    stimulus_window: str = Field(
        "",
        pattern=r"^([1-9]\d{0,4}x[1-9]\d{0,4}\+\d{1,5}\+\d{1,5})?$",
        description="The part of the screen that it is fitted into, in pixels, as WIDTHxHEIGHT+LEFT+TOP. Empty: all.",
    )
