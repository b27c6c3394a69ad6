"""CPU time, start-up and memory of every stage, method and offline way in, beside EyeTrax in the same run.

Times are CPU milliseconds a frame over all threads, learning included. live.py has the figures of the nodes.
"""

import platform
import sys
import tempfile
from functools import cache
from pathlib import Path

import click
import cv2
import speed_inputs
import speed_runs
from speed_inputs import CLICKS, DOTS, SIZES, Input

DEFAULT = "fused"
# The recording, the settings, and whether the screen plays a film in place of the labels.
VARIANTS = {
    DEFAULT: (CLICKS, {}, False),
    "fused, particle head": (CLICKS, {"head_method": "particle"}, False),
    "fused, watching": (CLICKS, {}, True),
    "manifold": (CLICKS, {"method": "manifold"}, False),
    "saliency_gp, watching": (CLICKS, {"method": "saliency_gp"}, True),
    "synthesis": (DOTS, {"method": "synthesis"}, False),
}
STAGES = ("head", "crop", "eye network", "estimate", "learn", "saliency")
LENGTHS = {"start": {"most_frames": 12}, "short": {}, "long": {"repeats": 4}}
STIMULUS_S = 100


class Bench:
    """Makes each input and each run once, when first asked for it."""

    def __init__(self, folder, peer):
        self._folder, self._peer, self.has_peer = folder, peer, peer is not None
        for name in ("input", "stimulus", "ours", "peer"):
            setattr(self, name, cache(getattr(self, name)))

    def input(self, source, size, length):
        folder = self._folder / f"{source.name}-{size}-{length}"
        return speed_inputs.altered(source, folder, SIZES[size], **LENGTHS[length])

    def stimulus(self):
        return speed_inputs.write_stimulus(self._folder / "stimulus.mp4", STIMULUS_S)

    def ours(self, way, variant, size, length):
        source, options, watching = VARIANTS[variant]
        given = self.input(source, size, length)
        files = given.files
        if watching:
            files = {name: path for name, path in files.items() if name != "labels"} | {"stimulus": self.stimulus()}
        if way == "API":
            return speed_runs.api(given.video, files, options)
        return speed_runs.command(way, given.video, files, options)

    def peer(self, given):
        return self._peer(given.video)


def table(title, columns, rows):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row) + " |", flush=True)


def total_ms(run):
    return run.report["ms"]["all"]


def peer_rows(bench, cases, data):
    """The two run back to back, so that they meet the same load."""

    def row(name, ours, given):
        peer = bench.peer(given)
        faces = f"{ours.report['faces']:.0%}, {peer.report['faces']:.0%}"
        return name, str(given.frames), total_ms(ours), total_ms(peer), total_ms(ours) / total_ms(peer), faces

    for size, length in cases:
        yield row(f"{size}, {length}", bench.ours("API", DEFAULT, size, length), bench.input(CLICKS, size, length))
    for video in sorted(data.glob("*/video.mp4")) if data else ():
        given = Input(video.parent)
        yield row(given.folder.name, speed_runs.api(given.video, given.files, {}), given)


def stage_rows(bench, cases):
    for variant in VARIANTS:
        for size, length in cases:
            run = bench.ours("API", variant, size, length)
            ms = run.report["ms"]
            stages = [ms.get(stage, 0.0) for stage in STAGES]
            figures = ms["all"], *stages, ms["all"] - sum(stages), ms["decode"]
            yield variant, f"{size}, {length}", *figures, f"{run.report['gazes']:.0%}", f"{run.peak_mb:.0f}"


def way_rows(bench, cases):
    """A command's cost for each frame is what it takes beyond the same command on a dozen frames."""
    for variant, (source, *_) in VARIANTS.items():
        for size, length in cases if variant == DEFAULT else cases[:1]:
            ms = bench.ours("API", variant, size, length).report["ms"]
            frames = bench.input(source, size, length).frames - bench.input(source, "480p", "start").frames
            row = [variant, f"{size}, {length}", ms["all"] + ms["decode"]]
            for way in ("track", "evaluate"):
                run, start = bench.ours(way, variant, size, length), bench.ours(way, DEFAULT, "480p", "start")
                row += [1000 * (run.cpu_s - start.cpu_s) / frames, f"{run.peak_mb:.0f}"]
            yield row


def start_rows(bench):
    runs = {way: bench.ours(way, DEFAULT, "480p", "start") for way in ("API", "track", "evaluate")}
    if bench.has_peer:
        runs["EyeTrax"] = bench.peer(bench.input(CLICKS, "480p", "start"))
    for way, run in runs.items():
        first_s = run.report["first_s"] - run.began_s if way in ("API", "EyeTrax") else ""
        yield way, first_s, run.wall_s, run.cpu_s, f"{run.peak_mb:.0f}"


def processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())


@click.command(help=__doc__)
@click.option("--quick", is_flag=True, help="Only the short input at 480p.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Also compare on each FOLDER/*/video.mp4.")
@click.option("--peer/--no-peer", default=True, help="Run EyeTrax too; it is installed in build/peer on first use.")
@click.option("--peer-python", default=sys.executable, help="Python 3.12 or older, for the peer's environment.")
def main(quick, data, peer, peer_python):
    cv2.setNumThreads(1)
    cases = [("480p", "short")] if quick else [*((size, "short") for size in SIZES), ("480p", "long")]
    eyetrax = speed_runs.Peer(Path(__file__).parents[1] / "build" / "peer", peer_python) if peer else None
    print(f"{processor()}, Python {platform.python_version()}. CPU ms a frame, learning included.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), eyetrax)
        warm = bench.input(CLICKS, "480p", "start")  # a first run fetches models, compiles and fills the disk cache
        speed_runs.command("evaluate", warm.video, warm.files, {})
        if eyetrax:
            eyetrax(warm.video)
            columns = "input", "frames", "ours", "EyeTrax", "ratio", "frames with a face"
            table("The default chain beside EyeTrax, decoding aside", columns, peer_rows(bench, cases, data))
        columns = "method", "input", "all", *STAGES, "rest", "decoding (apart)", "frames with gaze", "peak MB"
        table("Stages, through the Python API", columns, stage_rows(bench, cases))
        columns = "method", "input", "API", "`track`", "peak MB", "`evaluate`", "peak MB"
        table("Ways in, decoding included and start-up aside", columns, way_rows(bench, cases))
        columns = "way in", "to the first gaze (s)", "to the end (s)", "CPU (s)", "peak MB"
        table("Start-up, on a dozen frames", columns, start_rows(bench))


if __name__ == "__main__":
    main()
