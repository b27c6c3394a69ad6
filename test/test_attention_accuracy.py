"""What attention can rely on after 30 labels, measured on the rendered sample. Truth only sets and marks the task."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import least_squares

from ambient_gaze import sample
from ambient_gaze.attention.regions import Rectangle
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.attention.stage import AttentionStage
from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.crop import crop_eyes
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.geometry.pose import unit
from ambient_gaze.head.tracker import HeadTracker
from ambient_gaze.pipeline import CroppedFrame, GazeChain, PipelineSettings

LABELS, APART_DEG, WIDE_DEG = 30, 8.0, 5.0


class Task:
    """A recording's eye crops, its first labels, and the true gaze of each fixation after them."""

    def __init__(self, video):
        files = {"camera_info": "camera.yaml", "screen": "screen.yaml", "labels": "labels.csv"}
        recording = Recording(video, SourceSettings(**{key: str(video.parent / name) for key, name in files.items()}))
        tracker, self.screen, self.frames, self.labels = HeadTracker(PipelineSettings()), recording.screen, [], {}
        for moment in recording:
            head, self.camera = tracker.track(moment.frame), moment.frame.camera
            self.frames.append((moment.stamp_ns, head and crop_eyes(moment.frame, head.pose, head.person)))
            if moment.labels and len(self.labels) < LABELS:
                self.labels[moment.index] = moment.labels[0]
        self.truth = np.genfromtxt(video.parent / "truth.csv", delimiter=",", names=True)
        self.later = [row for row in self.truth if row["frame"] > max(self.labels)]

    def play(self, screen, relabel=lambda label: label):
        """Each frame's stamp, result and screen pose."""
        chain = GazeChain(PipelineSettings(), screen)
        for index, (stamp_ns, eyes) in enumerate(self.frames):
            labels = [relabel(self.labels[index])] if index in self.labels else []
            yield (
                stamp_ns,
                chain.process(CroppedFrame(stamp_ns, self.camera, eyes=eyes), labels),
                chain.stage.screen_pose(),
            )

    def true_screen(self):
        """The files do not say how the camera stands; only one way puts every target at its true distance."""
        heads_m = np.column_stack([self.truth[f"head_{axis}"] for axis in "xyz"])
        targets_m = self.screen.to_metres(np.column_stack([self.truth["gaze_x"], self.truth["gaze_y"]]))

        def placed(values):
            return replace(self.screen, camera_tilt_deg=values[0], camera_xyz_m=tuple(values[1:]))

        def misfits_m(values):
            return np.linalg.norm(placed(values).pose().apply(targets_m) - heads_m, axis=1) - self.truth["distance_m"]

        fit = least_squares(misfits_m, [0, *self.screen.camera_position_m])
        assert np.abs(fit.fun).max() < 0.001  # the rounding of the file
        return placed(fit.x)


def share_told_apart(task):
    """Around each true point stand eight other regions. The fixation that is reported must name the middle one."""
    stage, events, waiting = AttentionStage(AttentionSettings(), task.screen), [], iter(task.later)
    row = None
    for index, (stamp_ns, result, screen_pose) in enumerate(task.play(task.screen)):
        if (row is None or index > row["frame"] + 2) and (row := next(waiting, None)) is not None:
            stage.set_regions(dict(_regions_around(row, task.screen)))
        events += stage.process(stamp_ns, result.gaze, result.eye_state, screen_pose).events
    fixations = [event for event in events + stage.finish() if event.kind == "fixation"]

    def named(frame):
        start_ns, end_ns = task.frames[frame - 3][0], task.frames[frame][0]
        return {each.region for each in fixations if each.start_ns <= end_ns and each.end_ns >= start_ns}

    return np.mean([named(int(row["frame"])) == {f"{row['frame']:.0f} 0 0"} for row in task.later])


def _regions_around(row, screen):
    step_px, size_px = (
        row["distance_m"] * np.tan(np.radians(deg)) / screen.pixel_m[0] for deg in (APART_DEG, WIDE_DEG)
    )
    for across, down in itertools.product((-1, 0, 1), repeat=2):
        left_px, top_px = row["gaze_x"] + across * step_px - size_px / 2, row["gaze_y"] + down * step_px - size_px / 2
        region = Rectangle(left_px=left_px, top_px=top_px, width_px=size_px, height_px=size_px)
        yield f"{row['frame']:.0f} {across} {down}", region


def errors_from_dots_and_targets_deg(task):
    screen = task.true_screen()

    def in_space(point_px):
        return screen.pose().apply(screen.to_metres(point_px))

    def error_deg(gazes, looked_at_m):
        cosines = [
            unit(looked_at_m(gaze) - gaze.origin_m)
            @ unit(in_space(np.array([row["gaze_x"], row["gaze_y"]])) - gaze.origin_m)
            for row in task.later
            if (gaze := gazes[int(row["frame"])])
        ]
        assert len(cosines) > 0.9 * len(task.later)
        return np.degrees(np.arccos(cosines)).mean()

    dots = [result.gaze for _, result, _ in task.play(task.screen, lambda label: replace(label, kind="dot"))]
    targets = [
        result.gaze
        for _, result, _ in task.play(None, lambda each: Label(each.stamp_ns, "target", in_space(each.point)))
    ]
    assert all(gaze.point_px is None for gaze in targets if gaze)
    return error_deg(dots, lambda gaze: in_space(gaze.point_px)), error_deg(
        targets, lambda gaze: gaze.origin_m + gaze.direction
    )


@pytest.fixture(scope="module")
def task():
    return Task(sample.VIDEO)


def test_regions_8_degrees_apart_are_told_apart_in_95_percent_of_fixations(task):
    assert len(task.later) >= 30
    assert share_told_apart(task) >= 0.95


def test_3d_targets_with_no_screen_teach_as_well_as_the_same_dots(task):
    from_dots_deg, from_targets_deg = errors_from_dots_and_targets_deg(task)
    assert from_targets_deg <= 1.1 * from_dots_deg
    assert from_targets_deg < 2.6  # the thesis's error after some 1,200 clicks
