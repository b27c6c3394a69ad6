"""Settings of the head tracker."""

from typing import Literal

from pydantic import Field, field_validator

from ambient_gaze.models import ModelSettings

HeadMethod = Literal["landmarks", "particle"]
LEAST_PUPIL_DISTANCE_MM = 40


class HeadSettings(ModelSettings):
    head_method: HeadMethod = Field("landmarks", description="The head tracker.")
    pupil_distance_mm: float = Field(
        0.0, ge=0, le=85, description="The person's pupil distance, which fixes how far away they are. 0: unknown."
    )
    bundle_adjustment: bool = Field(True, description="Learn the shape of the face while tracking it.")
    particles: int = Field(1000, ge=100, le=20000, description="How many particles to draw (particle only).")

    @field_validator("pupil_distance_mm")
    @classmethod
    def _is_human(cls, distance_mm: float) -> float:
        if 0 < distance_mm < LEAST_PUPIL_DISTANCE_MM:
            raise ValueError(f"give millimetres, at least {LEAST_PUPIL_DISTANCE_MM}, or 0 if unknown")
        return distance_mm
