"""What the gaze stage reports of a frame to those who run beside it."""

from dataclasses import dataclass

from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.gaze.estimator import Gaze


@dataclass(frozen=True, eq=False)
class GazeState:
    """All that the estimator knows of one frame with a face."""

    stamp_ns: int
    frame_id: str
    gaze: Gaze | None
    eye_state: EyeState | None = EyeState.OPEN
    closure: float = 0.0
    person: int = 0
    labels_learned: int = 0
    error_deg: float | None = None
    frozen: bool = False
    is_alive: bool = True

    @property
    def blink(self) -> bool:
        return self.eye_state == EyeState.BLINKING

    @property
    def eyes_hidden(self) -> bool:
        return self.eye_state == EyeState.HIDDEN
