"""How `fused` copes with few, wrong and very many clicks, with a wrongly stated desk, and with a move.

    python benchmarks/fused_robustness.py DATA

Each DATA/recordings/clicks-* holds video.mp4, camera.yaml, screen.yaml, labels.csv, and truth.csv with a row a click.
"""

import time
from dataclasses import replace
from itertools import islice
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
FRAMES, CLICKS, SETTLED = 1200, 100, 40
MOVED_AT, MOVED_PX = 60, np.array([200, -100])


class Session:
    def __init__(self, video):
        recording = Recording(video, SourceSettings(**{key: str(video.parent / name) for key, name in FILES.items()}))
        pipeline, self.screen, self.eyes, self.clicks = Pipeline(), recording.screen, [], {}
        for moment in islice(recording, FRAMES):
            self.eyes.append(pipeline.process(moment.frame).eyes)
            if moment.labels:
                self.clicks[moment.index] = moment.labels[0]
        self.truth = np.genfromtxt(video.parent / "truth.csv", delimiter=",", names=True)

    def errors_deg(self, alter=lambda _, point: point, **stated):
        """Before each click, when `alter(number, point)` gives the point that is learned, or None."""
        stage, points_px, truth = GazeStage(GazeSettings(), replace(self.screen, **stated)), [], self.truth[:CLICKS]
        altered = {frame: alter(number, label.point) for number, (frame, label) in enumerate(self.clicks.items())}
        for frame, eyes in enumerate(self.eyes[: int(truth["frame"][-1]) + 1]):
            gaze = eyes and stage.process(eyes).gaze
            points_px.append(gaze.point_px if gaze else self.screen.size_px / 2)
            if altered.get(frame) is not None:
                stage.learn(replace(self.clicks[frame], point=altered[frame]))
        misses_px = np.array(points_px)[truth["frame"].astype(int)] - np.c_[truth["gaze_x"], truth["gaze_y"]]
        return np.degrees(np.arctan2(np.linalg.norm(misses_px * self.screen.pixel_m, axis=1), truth["distance_m"]))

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
    rng, screen = np.random.default_rng(0), sessions[0].screen
    size_px = screen.size_px
    alterations = {
        "none": lambda *_: None,
        "as recorded, 5% of them stray": lambda _, point: point,
        "only the first five": lambda number, point: point if number < 5 else None,
        "a fifth stray": lambda _, point: rng.uniform(0, size_px) if rng.random() < 0.16 else point,
        "only those in the top left quarter": lambda _, point: point if (point < size_px / 2).all() else None,
        "only the first 30": lambda number, point: point if number < 30 else None,
        "those 30, then one button": lambda number, point: point if number < 30 else size_px / 3 + 20 * (number % 2),
        "all at random": lambda *_: rng.uniform(0, size_px),
        "y upward": lambda _, point: np.array([point[0], size_px[1] - point[1]]),
        "1.25 times too small": lambda _, point: point / 1.25,
        "1.5 times too large": lambda _, point: point * 1.5,
    }
    statements = {
        "the camera stated below the screen": {"camera_xyz_m": (screen.width_m / 2, screen.height_m + 0.01, 0.0)},
        "the screen stated at half its size": {"width_m": screen.width_m / 2, "height_m": screen.height_m / 2},
    }
    cases = {name: {"alter": alter} for name, alter in alterations.items()} | statements
    print(f"| clicks | error at clicks {SETTLED + 1} to {CLICKS} |\n|---|---|")
    for name, case in cases.items():
        print(f"| {name} | {np.mean([session.errors_deg(**case)[SETTLED:] for session in sessions]):.2f}° |")
    moved = [session.errors_deg(lambda number, point: point + MOVED_PX * (number < MOVED_AT)) for session in sessions]
    print("Error by clicks since the move:", np.array(moved)[:, MOVED_AT : MOVED_AT + 12].round(1), sep="\n")
    costs_ms = sessions[0].cost_of_labels_ms(3000)
    print(f"CPU a label: {costs_ms[500:1000].mean():.1f} ms by 1,000, {costs_ms[-500:].mean():.1f} ms by 3,000")


if __name__ == "__main__":
    main()
