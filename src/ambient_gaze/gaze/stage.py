"""Eye crops in, gaze out: what every method needs around it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ambient_gaze.arrays import Array
from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.datatypes.label import Label
from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.eyes.blinks import BlinkDetector, EyeState
from ambient_gaze.eyes.crop import Eyes
from ambient_gaze.eyes.network import EyeNetwork
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.estimator import Estimator, Gaze
from ambient_gaze.gaze.keeper import ProfileKeeper
from ambient_gaze.gaze.methods import new_estimator
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.setups import is_same_screen
from ambient_gaze.gaze.showing import Showing
from ambient_gaze.gaze.teacher import Teacher, target_of
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.labels.causes import clock_finding
from ambient_gaze.labels.fates import Fate, fault_of
from ambient_gaze.labels.heard import HeardLabel, SeenFrame
from ambient_gaze.labels.labeller import Labeller
from ambient_gaze.labels.tally import LabelReport, Tally

LONGEST_BLINK_NS, BLINK_DOUBLING_NS = 500_000_000, 200_000_000


@dataclass(frozen=True, eq=False)
class GazeResult:
    gaze: Gaze | None  # None while the eyes are hidden or stay shut, and until a method that needs labels has enough
    eye_state: EyeState | None  # None with no face
    closure: float  # 0 open, 1 shut

    @property
    def blink(self) -> bool:
        return self.eye_state == EyeState.BLINKING


class GazeStage:
    """While it may learn into a profile, no other program can. Call `finish` to save, or `close` to give up."""

    def __init__(self, settings: GazeSettings, screen: Screen | None, live: bool = False, saves: bool = True) -> None:
        """Without `saves`, the profile is only a starting point."""
        self.settings = settings
        self._live = live
        self._network = EyeNetwork()
        self._keeper = ProfileKeeper(settings, screen, live, saves)
        self._labeller, self._tally = Labeller(), Tally()
        self._showing = Showing(self._labeller.clocks)
        self._stamp_ns: int | None = None  # of the last frame with a face
        self.on_paired: Callable[[Label], None] | None = None  # is given each label, with the stamp of its frame
        self._last_gaze: Gaze | None = None
        self._meet(OWNER)
        self.frozen = settings.freeze

    @property
    def screen(self) -> Screen | None:
        return self._keeper.screen

    @property
    def frozen(self) -> bool:
        return self._frozen

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        """Thawing raises ProfileError while another program learns into the profile, or once one has."""
        if not frozen:
            self._keeper.claim()
        self._teacher.settle()
        self._frozen = frozen

    @property
    def face(self) -> dict[str, Array]:
        """The head tracker's state, which the profile holds too."""
        return self._keeper.face

    @face.setter
    def face(self, state: dict[str, Array]) -> None:
        self._keeper.note_face(state, is_learned=not self.frozen)

    @property
    def profile_path(self) -> Path | None:
        return self._keeper.path

    @property
    def labels_learned(self) -> int:
        return self._keeper.labels_learned

    @property
    def error_deg(self) -> float | None:
        """The median miss of the latest labels, each estimated before it was learned."""
        return self._teacher.error_deg

    def screen_pose(self) -> Pose | None:
        return self._keeper.estimator.screen_pose()

    def note_camera(self, camera: Camera, mirrored: bool | None = None) -> None:
        """Call with the first camera and any other: a profile learned with a different one is adapted or refused."""
        self._keeper.note_camera(camera, mirrored)
        self._teacher.settle()

    def set_screen(self, screen: Screen) -> None:
        """Go on with another screen, and with all that is learned as far as the method can carry it over.

        Before the first frame, a profile that does not suit it is refused, as it would have been at the start.
        """
        earlier_screen, earlier = self.screen, self._estimator
        self._keeper.change_screen(screen, may_start_afresh=self._stamp_ns is not None)
        self._meet(self._person)
        if self._person != OWNER:
            earlier.finish()
            self._estimator.restore(earlier.state())
            is_same = earlier_screen is not None and is_same_screen(earlier_screen, screen)
            if not (is_same or self._estimator.adapt_to_new_setup()):
                self._meet(self._person)

    def process(self, eyes: Eyes) -> GazeResult:
        """Raises ProfileError while there is no screen, if the profile needs its own."""
        if self.screen is None:
            self._keeper.setup.note_lack_of_screen()
        self._stamp_ns = eyes.stamp_ns
        if eyes.person != self._person:
            self._meet(eyes.person)
        reading = self._network.read(eyes)
        eye_state = self._blinks.update(reading)
        gaze = self._gaze_for(reading, eye_state)
        ray = (gaze.origin_m, gaze.direction, gaze.direction_covariance) if gaze else None
        self._add_frame(SeenFrame(eyes.stamp_ns, reading, eye_state, ray))
        if self._live:
            self._keeper.save_if_due(eyes.stamp_ns)
        return GazeResult(gaze, eye_state, reading.closure)

    def note_no_face(self, stamp_ns: int) -> None:
        """Call it for every other frame, by which the stage knows the camera's time when a label arrives."""
        self._add_frame(SeenFrame(stamp_ns))

    def learn(self, label: Label) -> None:
        """Call it as the label arrives, between the frames. It waits for its own if that is still on its way."""
        if fault := fault_of(label, self.screen):
            self._tally.record(HeardLabel(label, label.point), fault)
            if fault == Fate.OFF_SCREEN and self._must_withhold():
                self._withhold(self._tally.learned_among_those_off_screen())
        elif not self._labeller.repeats_a_click(label):
            target_m = target_of(label, self.screen, self.screen.pose() if self.screen else None)
            coordinate_fault = self._tally.coordinate_fault(self.screen)
            self._estimator.label_reach = coordinate_fault.scaling if coordinate_fault else 1.0
            is_withheld = label.kind != "target" and self._must_withhold()
            self._teach(self._labeller.add_label(HeardLabel(label, target_m, is_withheld=is_withheld)))

    def show(self, saliency: SaliencyMap) -> None:
        self._showing.add(saliency)

    def end_input(self) -> None:
        """Decide about the labels that still wait for frames."""
        self._teach(self._labeller.finish())

    def on_camera_clock(self, label: Label, arrival_ns: int) -> Label:
        """The label with its clock's offset added, given the stamp of the frame after which it came."""
        clock = self._labeller.clocks.with_lag(arrival_ns - label.stamp_ns)
        return replace(label, stamp_ns=label.stamp_ns + clock.offset_ns) if clock else label

    def label_report(self, whole_run: bool = False, after_the_end: int = 0) -> LabelReport:
        """Its trouble is that of the latest labels, and with `whole_run` also that of all of them.

        `after_the_end` labels never came, since they follow a recording's last frame.
        """
        self._tally.after_the_end = after_the_end
        findings, error_deg = self._estimator.findings(), self.error_deg
        self._teacher.count_disbelieved()
        far_misses = ""
        if error_deg is not None and self._teacher.misses_far_exceed_doubt:
            far_misses = f"gaze misses the latest labels by {error_deg:.1f}°, far more than its stated uncertainty"
        trouble = self._tally.trouble(self.screen, far_misses, findings.likely_causes, whole_run)
        found = filter(None, (clock_finding(self._labeller.clocks.offset_ns), *findings.setup))
        return LabelReport(self._tally.counts(), trouble, tuple(found))

    def reset(self) -> None:
        """Forget everyone, and empty the profile. While frozen, the profile stays, with all that was learned before."""
        self._keeper.reset(keep_file=self.frozen)
        self._labeller.forget_labels()
        self._tally, self._stamp_ns = Tally(), None
        self._meet(OWNER)

    def save(self) -> None:
        """Write the profile now, if one is named, with every pending fit in it."""
        self._keeper.save()

    def finish(self) -> None:
        """At the end of the input: save what is new, and leave the profile to other programs."""
        self.end_input()
        self._keeper.finish(create=not self.frozen)

    def close(self) -> None:
        self._keeper.close()

    def _meet(self, person: int) -> None:
        """Someone else gets an estimator of their own, which is never saved."""
        self._person, self._blinks = person, BlinkDetector()
        self._last_gaze = None
        self._estimator: Estimator = (
            self._keeper.estimator if person == OWNER else new_estimator(self.settings, self.screen, self._live)
        )
        self._teacher = Teacher(self._estimator, person, self._tally)

    def _gaze_for(self, reading: Reading, eye_state: EyeState) -> Gaze | None:
        if eye_state == EyeState.BLINKING:
            return _held(self._last_gaze, reading.eyes)
        self._last_gaze = self._estimator.estimate(reading) if eye_state == EyeState.OPEN else None
        return self._last_gaze

    def _add_frame(self, frame: SeenFrame) -> None:
        self._showing.note_frame(frame.stamp_ns, self._labeller.is_set_back_by(frame))
        may_learn = self.screen and frame.eye_state == EyeState.OPEN and not self.frozen
        if may_learn and frame.reading and (shown := self._showing.at(frame.stamp_ns)):
            self._estimator.watch(frame.reading, shown)
            self._note_change()
        self._teach(self._labeller.add_frame(frame))

    def _must_withhold(self) -> bool:
        """Under display scaling, say, the points that happen to fall on the screen are as wrong as the others."""
        fault = self._tally.coordinate_fault(self.screen)
        return fault is not None and not (fault.scaling > 1 and self._estimator.undoes_scaling)

    def _withhold(self, labels: list[HeardLabel]) -> None:
        labels = [heard for heard in labels if not heard.is_withheld]
        for heard in labels:
            heard.is_withheld = True
        self._teach(labels)

    def _teach(self, labels: list[HeardLabel]) -> None:
        if not labels:
            return
        learned_before = self._teacher.labels_learned
        paired = self._teacher.teach(labels, self.frozen)
        gained = self._teacher.labels_learned - learned_before
        if self._person == OWNER:
            self._keeper.labels_learned += gained
        if gained or any(heard.fate == Fate.LEARNED for heard in labels):
            self._note_change()
        if self.on_paired:
            for label in paired:
                self.on_paired(label)

    def _note_change(self) -> None:
        if self._person == OWNER:
            self._keeper.note_learning(self._stamp_ns or 0)


def _held(gaze: Gaze | None, eyes: Eyes) -> Gaze | None:
    """The eyes seldom leave their point in a blink, so the last gaze stands, less sure as time passes."""
    if gaze is None or not 0 <= eyes.stamp_ns - gaze.stamp_ns <= LONGEST_BLINK_NS:
        return None
    growth = 1 + (eyes.stamp_ns - gaze.stamp_ns) / BLINK_DOUBLING_NS
    covariance_px2 = None if gaze.covariance_px2 is None else growth * gaze.covariance_px2
    spread = growth * gaze.direction_covariance
    return replace(gaze, stamp_ns=eyes.stamp_ns, direction_covariance=spread, covariance_px2=covariance_px2)
