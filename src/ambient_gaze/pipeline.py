"""The one chain of the stages. `track`, `evaluate` and the Python API run it, and the nodes wrap its stages."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ambient_gaze.attention.events import Attention, Event
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.attention.stage import AttentionStage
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

logger = logging.getLogger(__name__)
_NO_EYES = GazeResult(None, None, float("nan"))


class PipelineSettings(AttentionSettings, GazeSettings, HeadSettings, SaliencySettings):
    """The settings of every stage."""


@dataclass(frozen=True, eq=False)
class CroppedFrame:
    """What is left of a frame after the head and crop stages."""

    stamp_ns: int
    camera: Camera | None = None  # None for a damaged frame
    head: Head | None = None
    eyes: Eyes | None = None


@dataclass(frozen=True, eq=False)
class FrameResult(GazeResult):
    head: Head | None
    eyes: Eyes | None
    attention: Attention | None  # None where that stage does not run


class Stopwatch:
    """Adds up this thread's CPU time for each of some named steps."""

    def __init__(self, *steps: str) -> None:
        self.cpu_s = dict.fromkeys(steps, 0.0)

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start_s = time.thread_time()
        yield
        self.cpu_s[step] += time.thread_time() - start_s


class GazeChain:
    """Everything after the eye crops. Several chains can share one head tracker."""

    def __init__(
        self,
        settings: PipelineSettings,
        screen: Screen | None,
        mirrored: bool | None = None,
        saves: bool = True,
        attends: bool = False,
    ) -> None:
        """The attention stage runs with `attends`, and whenever the settings name regions."""
        self.attention = AttentionStage(settings, screen) if attends or settings.regions else None
        if self.attention and (unplaced := self.attention.scene.unplaced):
            logger.warning("regions that need a screen or a TF frame are left out: %s", ", ".join(unplaced))
        self.stage = GazeStage(settings, screen, saves=saves)
        self.stopwatch = Stopwatch("saliency", "gaze", "learning", "attention")
        self._mirrored = mirrored
        self._settings = settings
        self._camera: Camera | None = None

    def process(
        self, frame: CroppedFrame, labels: Iterable[Label] = (), shown: Iterable[ScreenImage] = ()
    ) -> FrameResult:
        """Estimate a frame, then learn. `labels` and `shown` are those up to its moment that are new."""
        result = _NO_EYES
        if frame.camera:
            self._note_camera(frame.camera)
            with self.stopwatch.timing("saliency"):
                self._show(shown)
            with self.stopwatch.timing("gaze"):
                result = self._estimate(frame)
            with self.stopwatch.timing("learning"):
                for label in labels:
                    self.stage.learn(label)
        with self.stopwatch.timing("attention"):
            attention = self._attend(frame, result)
        return FrameResult(result.gaze, result.eye_state, result.closure, frame.head, frame.eyes, attention)

    def last_events(self) -> list[Event]:
        """At the end of the input: end the fixation and the visit that are under way."""
        return self.attention.finish() if self.attention else []

    def _note_camera(self, camera: Camera) -> None:
        if camera is not self._camera:
            self._camera = camera
            self.stage.note_camera(camera, self._mirrored)

    def _show(self, shown: Iterable[ScreenImage]) -> None:
        if not self.stage.frozen:
            for screen_image in shown:
                self.stage.show(self._saliency.process(screen_image))

    def _estimate(self, frame: CroppedFrame) -> GazeResult:
        if frame.eyes:
            return self.stage.process(frame.eyes)
        self.stage.note_no_face(frame.stamp_ns)
        return _NO_EYES

    def _attend(self, frame: CroppedFrame, result: GazeResult) -> Attention | None:
        if self.attention is None:
            return None
        person, is_alive = (frame.head.person, frame.head.is_alive) if frame.head else (None, True)
        screen_pose = self.stage.screen_pose()
        return self.attention.process(frame.stamp_ns, result.gaze, result.eye_state, screen_pose, person, is_alive)

    @cached_property
    def _saliency(self) -> "SaliencyStage":
        from ambient_gaze.saliency.stage import SaliencyStage  # it loads networks that most runs never need

        return SaliencyStage(self._settings)


class Pipeline:
    """Camera frames in; head pose, gaze and attention out. Call `finish` to write the profile, or `close` not to."""

    def __init__(
        self,
        settings: PipelineSettings | None = None,
        screen: Screen | None = None,
        mirrored: bool | None = None,
        saves: bool = True,
        attends: bool = False,
    ) -> None:
        """`mirrored` is as a Recording gives it. Without `saves`, the profile is only a starting point."""
        settings = settings or PipelineSettings()
        self.tracker = HeadTracker(settings)
        self.tracker.frozen = settings.freeze
        self.stopwatch = Stopwatch("head", "eyes")
        self.chain = GazeChain(settings, screen, mirrored, saves, attends)
        try:
            self.tracker.restore(self.chain.stage.face)
        except ProfileError:
            self.close()
            raise

    def process(self, frame: Frame, labels: Iterable[Label] = (), shown: Iterable[ScreenImage] = ()) -> FrameResult:
        return self.chain.process(self.crop(frame), labels, shown)

    def crop(self, frame: Frame) -> CroppedFrame:
        """The first half of `process`, for a caller that has several chains."""
        with self.stopwatch.timing("head"):
            head = self.tracker.track(frame)
        with self.stopwatch.timing("eyes"):
            eyes = crop_eyes(frame, head.pose, head.person, head.size) if head else None
        return CroppedFrame(frame.stamp_ns, frame.camera, head, eyes)

    def finish(self) -> None:
        self.tracker.finish()
        self.chain.stage.face = self.tracker.state()
        self.chain.stage.finish()

    def close(self) -> None:
        self.chain.stage.close()
