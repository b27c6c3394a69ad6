"""How `fused` copes with stray clicks, bunched clicks, a moved screen and very many labels.

    python benchmarks/fused_robustness.py DATA

Each DATA/recordings/clicks-* holds video.mp4, camera.yaml, screen.yaml, labels.csv, and truth.csv with a row a click.
"""

import time
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from ambient_gaze.files.recording import Recording
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.stage import GazeStage
from ambient_gaze.pipeline import Pipeline

FILES = {"camera_info": "camera.yaml", "screen": "screen.yaml", "labels": "labels.csv"}
MOVED_AT, MOVED_PX = 200, np.array([200, -100])


class Session:
    def __init__(self, video):
        recording = Recording(video, SourceSettings(**{key: str(video.parent / name) for key, name in FILES.items()}))
        pipeline, self.screen, self.eyes, self.clicks = Pipeline(), recording.screen, [], {}
        for moment in recording:
            self.eyes.append(pipeline.process(moment.frame).eyes)
            if moment.labels:
                self.clicks[moment.index] = moment.labels[0]
        self.truth = np.genfromtxt(video.parent / "truth.csv", delimiter=",", names=True)

    def errors_deg(self, alter):
        """Before each click, when `alter(number, point)` gives the point that is learned, or None."""
        stage, points_px = GazeStage(GazeSettings(), self.screen), []
        altered = {frame: alter(number, label.point) for number, (frame, label) in enumerate(self.clicks.items())}
        for frame, eyes in enumerate(self.eyes):
            gaze = eyes and stage.process(eyes).gaze
            points_px.append(gaze.point_px if gaze else self.screen.size_px / 2)
            if altered.get(frame) is not None:
                stage.learn(replace(self.clicks[frame], point=altered[frame]))
        misses_px = (
            np.array(points_px)[self.truth["frame"].astype(int)] - np.c_[self.truth["gaze_x"], self.truth["gaze_y"]]
        )
        return np.degrees(np.arctan2(np.linalg.norm(misses_px * self.screen.pixel_m, axis=1), self.truth["distance_m"]))

    def cost_of_labels_ms(self, count):
        """CPU time to estimate a click's frame and learn from it, for each of so many, going round the recording."""
        stage, costs_ms = GazeStage(GazeSettings(), self.screen), []
        usable = [(self.eyes[frame], label) for frame, label in self.clicks.items() if self.eyes[frame]]
        for number in range(count):
            (eyes, label), stamp_ns, start_s = usable[number % len(usable)], number * 400_000_000, time.process_time()
            stage.process(replace(eyes, stamp_ns=stamp_ns))
            stage.learn(replace(label, stamp_ns=stamp_ns))
            costs_ms.append(1000 * (time.process_time() - start_s))
        return np.array(costs_ms)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data):
    threadpool_limits(1)
    sessions = [Session(video) for video in sorted(data.glob("recordings/clicks-*/video.mp4"))]
    rng, size_px = np.random.default_rng(0), sessions[0].screen.size_px
    cases = {
        "as recorded, 5% stray": lambda _, point: point,
        "20% stray": lambda _, point: rng.uniform(0, size_px) if rng.random() < 0.16 else point,
        "only those in the top left sixteenth": lambda _, point: point if (point < size_px / 4).all() else None,
    }
    print("| clicks | 21-60 | 301-600 |\n|---|---|---|")
    for name, alter in cases.items():
        errors = np.array([session.errors_deg(alter) for session in sessions])
        print(f"| {name} | {errors[:, 20:60].mean():.2f}° | {errors[:, 300:].mean():.2f}° |")
    moved = [session.errors_deg(lambda number, point: point + MOVED_PX * (number < MOVED_AT)) for session in sessions]
    print("Error by clicks since the move:", np.array(moved)[:, MOVED_AT : MOVED_AT + 12].round(1), sep="\n")
    costs_ms = sessions[0].cost_of_labels_ms(10_000)
    print(f"CPU a label: {costs_ms[500:1000].mean():.1f} ms by 1,000, {costs_ms[-500:].mean():.1f} ms by 10,000")


if __name__ == "__main__":
    main()
