"""The stages that the nodes wrap, chained in one process with no ROS."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ambient_gaze.datatypes.head import Head
from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.errors import ProfileError
from ambient_gaze.eyes.crop import Eyes, crop_eyes
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.stage import GazeResult, GazeStage
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker
from ambient_gaze.saliency.settings import SaliencySettings

if TYPE_CHECKING:
    from ambient_gaze.saliency.stage import SaliencyStage

NO_EYES = GazeResult(None, None, float("nan"))


class PipelineSettings(GazeSettings, HeadSettings, SaliencySettings):
    """The settings of every stage."""


@dataclass(frozen=True, eq=False)
class FrameResult(GazeResult):
    head: Head | None
    eyes: Eyes | None


class GazeChain:
    """Everything after the eye crops. Several chains can share one head tracker."""

    def __init__(
        self, settings: PipelineSettings, screen: Screen | None, mirrored: bool | None = None, saves: bool = True
    ) -> None:
        self.stage = GazeStage(settings, screen, saves=saves)
        self._mirrored = mirrored
        self._settings = settings
        self._camera: Camera | None = None

    def process(
        self, camera: Camera, eyes: Eyes | None, labels: Iterable[Label] = (), shown: Iterable[ScreenImage] = ()
    ) -> GazeResult:
        """Estimate a frame, then learn. `labels` and `shown` are those up to its moment that are new.

        A frame with no face goes to `stage.note_no_face` first.
        """
        if camera is not self._camera:
            self._camera = camera
            self.stage.note_camera(camera, self._mirrored)
        if not self.stage.frozen:
            for screen_image in shown:
                self.stage.show(self._saliency.process(screen_image))
        result = self.stage.process(eyes) if eyes else NO_EYES
        for label in labels:
            self.stage.learn(label)
        return result

    @cached_property
    def _saliency(self) -> "SaliencyStage":
        from ambient_gaze.saliency.stage import SaliencyStage  # it loads networks that most runs never need

        return SaliencyStage(self._settings)


class Pipeline:
    """Camera frames in, head pose and gaze out. Call `finish` at the end to write the profile, or `close` not to."""

    def __init__(
        self,
        settings: PipelineSettings | None = None,
        screen: Screen | None = None,
        mirrored: bool | None = None,
        saves: bool = True,
    ) -> None:
        """`mirrored` is as a Recording gives it. Without `saves`, the profile is only a starting point."""
        settings = settings or PipelineSettings()
        self.tracker = HeadTracker(settings)
        self.tracker.frozen = settings.freeze
        self.chain = GazeChain(settings, screen, mirrored, saves)
        try:
            self.tracker.restore(self.chain.stage.face)
        except ProfileError:
            self.close()
            raise

    def process(self, frame: Frame, labels: Iterable[Label] = (), shown: Iterable[ScreenImage] = ()) -> FrameResult:
        head = self.tracker.track(frame)
        eyes = crop_eyes(frame, head.pose, head.person, head.size) if head else None
        if eyes is None:
            self.chain.stage.note_no_face(frame.stamp_ns)
        result = self.chain.process(frame.camera, eyes, labels, shown)
        return FrameResult(result.gaze, result.eye_state, result.closure, head, eyes)

    def finish(self) -> None:
        self.tracker.finish()
        self.chain.stage.face = self.tracker.state()
        self.chain.stage.finish()

    def close(self) -> None:
        self.chain.stage.close()
