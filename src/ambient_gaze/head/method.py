"""What the tracker asks of a way to estimate the pose."""

from typing import Protocol

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Frame
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.head.face_reader import Face
from ambient_gaze.head.person import Person


class Method(Protocol):
    """It follows the face from frame to frame by itself, and is shown the landmarks now and then."""

    pose: Pose
    actions: Array
    measuring_period_ns: int  # how often it wants them

    def start(self, frame: Frame, face: Face, person: Person) -> None:
        """Begin, or begin again after a break."""

    def follow(self, frame: Frame, interval_s: float) -> bool:
        """Move on to the next frame. False asks for the landmarks at once."""

    def correct(self, frame: Frame, face: Face, confirmed: bool) -> None:
        """Take in the landmarks of the frame just followed. Until it is `confirmed`, the face may be another's."""

    def covariance(self, face: Face) -> Array:
        """(6, 6) for a `nudge` of the pose, given the last landmarks, were the face's size known."""
