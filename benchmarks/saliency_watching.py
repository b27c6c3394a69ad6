"""Learn from one half of each viewing and test on the other; and score the raw and the aggregated maps.

python benchmarks/saliency_watching.py DATA    # DATA/recordings/watch-* hold a video, its stimulus and truth.csv
"""

from pathlib import Path

import click
import cv2
import numpy as np
from saliency_scores import describe, scores
from sklearn.metrics import pairwise_distances_argmin

from ambient_gaze.eyes.crop import crop_eyes
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.gaze.saliency_gp.model import SaliencyGpModel
from ambient_gaze.gaze.saliency_gp.regression import Process
from ambient_gaze.gaze.saliency_gp.samples import Samples, eye_vector
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.stage import GazeStage
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.saliency.stage import SaliencyStage

METHODS = ("saliency_gp", "fused")
TRUE_LABEL_VARIANCE = 0.1  # cells²; the thesis's zero leaves the kernel matrix singular


class Viewing:
    """A recording's eye crops and saliency maps, frame by frame, and its true fixations."""

    def __init__(self, folder):
        files = {"camera_info": "camera.yaml", "screen": "screen.yaml", "stimulus": "stimulus.mp4"}
        recording = Recording(folder / "video.mp4", SourceSettings(**{k: str(folder / v) for k, v in files.items()}))
        tracker = HeadTracker(HeadSettings())
        stages = {method: SaliencyStage(SaliencySettings(method=method)) for method in METHODS}
        self.screen, self.eyes, self.maps = recording.screen, [], {method: [] for method in METHODS}
        for moment in recording:
            head = tracker.track(moment.frame)
            self.eyes.append(head and crop_eyes(moment.frame, head.pose, head.person, head.size))
            for method, stage in stages.items():
                self.maps[method].append(stage.process(moment.shown[-1]))
        truth = np.genfromtxt(folder / "truth.csv", delimiter=",", names=True)
        truth = truth[[self.eyes[int(frame)] is not None for frame in truth["frame"]]]
        self.frames, self.distances_m = truth["frame"].astype(int), truth["distance_m"]
        self.points_px = np.column_stack([truth["gaze_x"], truth["gaze_y"]])
        self.vectors = np.array([eye_vector(self.eyes[frame].image) for frame in self.frames])

    def errors_deg(self, points_px):
        misses_m = np.linalg.norm((points_px - self.points_px) * self.screen.pixel_m, axis=1)
        return np.degrees(np.arctan2(misses_m, self.distances_m))

    def taught(self, method, frames):
        stage = GazeStage(GazeSettings(method=method), self.screen)
        for frame in frames:
            stage.show(self.maps[method][frame])
            if self.eyes[frame]:
                stage.process(self.eyes[frame])
        stage.finish()
        stage.frozen = True
        return stage

    def estimates_px(self, stage, frames):
        """At the true fixations. One with no estimate counts as a guess of the centre."""
        gazes = {frame: stage.process(self.eyes[frame]).gaze for frame in frames if self.eyes[frame]}
        points_px = (getattr(gazes.get(frame), "point_px", None) for frame in self.frames)
        return np.array([self.screen.size_px / 2 if point is None else point for point in points_px])

    def given_true_labels_px(self, model, known):
        cell_px, centre_px = self.screen.size_px / model.maps.shape[:0:-1], self.screen.size_px / 2
        points, labels = model.subspace.coefficients(self.vectors), (self.points_px[known] - centre_px) / cell_px
        process = Process.fit(points[known].astype(float), labels, np.full(labels.shape, TRUE_LABEL_VARIANCE))
        return centre_px + process.predict(points)[0] * cell_px


def samples_of(stage):
    return Samples(**stage._keeper.estimator.state())


def held_out_errors_deg(viewing):
    """Each half is tested after learning from the other."""
    halves, errors = np.array_split(np.arange(len(viewing.eyes)), 2), {}
    for learned, tested in (halves, halves[::-1]):
        stages = {method: viewing.taught(method, learned) for method in METHODS}
        known, plain = (
            np.isin(viewing.frames, learned),
            SaliencyGpModel.fit(samples_of(stages["saliency_gp"]), passes=0),
        )
        estimates_px = {
            "the screen's centre": viewing.screen.size_px / 2,
            "saliency_gp without feedback": plain.predict(viewing.vectors, viewing.screen.size_px)[0],
            "saliency_gp": viewing.estimates_px(stages["saliency_gp"], tested),
            "its process, given true labels": viewing.given_true_labels_px(plain, known),
            "fused, untaught": viewing.estimates_px(viewing.taught("fused", []), tested),
            "fused": viewing.estimates_px(stages["fused"], tested),
        }
        for name, points_px in estimates_px.items():
            errors.setdefault(name, []).extend(viewing.errors_deg(points_px)[~known])
    return {name: np.mean(values) for name, values in errors.items()}


def map_scores(viewing):
    """Each fixation is scored on its frame's map, or on the aggregated map of the cluster nearest to its eyes."""
    model = SaliencyGpModel.fit(samples_of(viewing.taught("saliency_gp", range(len(viewing.eyes)))), passes=0)
    nearest = pairwise_distances_argmin(model.subspace.coefficients(viewing.vectors), model.process.points)
    raw = {method: np.array([viewing.maps[method][frame].values for frame in viewing.frames]) for method in METHODS}
    maps = {"thesis map": raw["saliency_gp"], "aggregated": model.maps[nearest], "sharp map": raw["fused"]}
    return {name: scores(values, viewing.points_px / viewing.screen.size_px) for name, values in maps.items()}


def report(viewing):
    for name, rows in map_scores(viewing).items():
        print(f"  {name:32}{describe(rows)}")
    for name, error_deg in held_out_errors_deg(viewing).items():
        print(f"  {name:32}{error_deg:.1f}° held out", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data):
    cv2.setNumThreads(1)
    for folder in sorted(data.glob("recordings/watch-*")):
        print(folder.name)
        report(Viewing(folder))


if __name__ == "__main__":
    main()
