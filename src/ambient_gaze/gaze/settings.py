"""Settings of the gaze estimator."""

from typing import Literal

from pydantic import Field

from ambient_gaze.settings import Settings

Method = Literal["fused", "manifold", "saliency_gp", "synthesis"]


class ProfileSettings(Settings):
    profile: str = Field("", description="File of what is learned of the person: read if it exists, and kept written.")
    freeze: bool = Field(False, description="Track and estimate, but learn nothing and write no profile.")


class MethodSettings(Settings):
    method: Method = Field("fused", description="The gaze estimator.")


class GazeSettings(MethodSettings, ProfileSettings):
    smoothing: bool = Field(True, description="Average over a fixation (fused) or the last five frames (manifold).")
    settling: bool = Field(
        True, description="With no labels, find a person's vertical offset from what there is to look at (fused only)."
    )
    pose_clustering: bool = Field(True, description="Keep one manifold for each head pose (manifold only).")
    feedback_passes: int = Field(
        3, ge=0, le=10, description="Fits that follow the thesis's one; 0 is the thesis's method (saliency_gp only)."
    )
    save_period_s: float = Field(30.0, ge=1, le=3600, description="How often a changed profile is written while live.")
