"""The interface that every gaze method implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen


@dataclass(frozen=True, eq=False)
class Gaze:
    stamp_ns: int
    origin_m: Array  # (3,): between the eyes, in the optical frame
    direction: Array  # (3,): a unit vector in the optical frame
    direction_covariance: Array  # (3, 3) in rad², of rank two
    point_px: Array | None = None  # (2,); None with no screen, or when the ray does not meet its plane
    covariance_px2: Array | None = None  # (2, 2)


@dataclass(frozen=True)
class Findings:
    """What an estimator has concluded from its labels. The sentences are for users, and each stands alone."""

    labels_disbelieved: int = 0  # of those that `learn` took in this run; it falls if they are borne out later
    misses_far_exceed_doubt: bool = False  # the latest labels lay far outside the uncertainty that was stated for them
    setup: tuple[str, ...] = ()  # how the desk differs from what was stated; the estimates already allow for it
    likely_causes: tuple[str, ...] = ()  # of labels that are disbelieved or missed, for the user to mend


class Estimator(ABC):
    """Learns one person's gaze. Readings come in the order of their stamps, and blinks are left out."""

    is_tied_to_screen = True  # what it learns with a screen is of no use without one, and the other way round
    undoes_scaling = False  # it finds out by itself when labels are scaled against the screen's pixels

    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool) -> None:
        """With `live`, slow fits go to a `Background` thread."""
        self.settings, self.screen = settings, screen
        self.label_reach = 1.0  # over one while labels run this many times past the screen; those never come here

    @abstractmethod
    def estimate(self, reading: Reading) -> Gaze | None:
        """Called once for each frame, before anything is learned from it."""

    def learn(self, label: Label, recent: Sequence[Reading]) -> bool:
        """Whether the label was of use. `recent` holds up to half a second of frames, ending with the label's."""
        return False

    def watch(self, reading: Reading, saliency: SaliencyMap) -> None:  # noqa: B027
        """Called for each frame during which the screen's saliency is known."""

    def finish(self) -> None:  # noqa: B027
        """Wait for pending fits, and fit what has not been fitted."""

    @abstractmethod
    def state(self) -> dict[str, Array]:
        """Everything learned, as plain arrays."""

    @abstractmethod
    def restore(self, state: Mapping[str, Array]) -> None:
        """Take up what `state` gave. Raises KeyError or ValueError for arrays that do not fit."""

    def adapt_to_new_setup(self) -> bool:
        """The camera or the screen has changed. Whether what is learned can still be used."""
        return False

    def learned_from_a_mirror(self) -> bool | None:
        """Whether the eyes went left for labels on the right; None if the method cannot tell."""
        return None

    def findings(self) -> Findings:
        """What is concluded so far. It is cheap to ask, and changes only with a label or a finished fit."""
        return Findings()

    def screen_pose(self) -> Pose | None:
        """The screen in the optical frame, as far as it is known."""
        return self.screen.pose() if self.screen else None

    def meant_px(self, point_px: Array) -> Array:
        """A label's point in the screen's pixels, with any mistake undone that was found in its coordinates."""
        return point_px


def gaze_through_point(eyes: Eyes, screen: Screen, pose: Pose, point_px: Array, covariance_px2: Array) -> Gaze:
    """The gaze of a method that estimates on the screen, which stands at `pose`."""
    offset_m = pose.apply(screen.to_metres(point_px)) - eyes.head.position_m
    direction = unit(offset_m)
    across = np.eye(3) - np.outer(direction, direction)
    per_px = across @ pose.rotation[:, :2] * screen.pixel_m / np.linalg.norm(offset_m)
    spread = per_px @ covariance_px2 @ per_px.T
    return Gaze(eyes.stamp_ns, eyes.head.position_m, direction, spread, point_px, covariance_px2)
