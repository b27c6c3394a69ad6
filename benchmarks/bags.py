"""The figures of docs/evaluation.md: what a bag changes in the gaze, and the memory that a long bag takes."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

FILES = {"camera-info": "camera.yaml", "screen": "screen.yaml", "labels": "labels.csv", "truth": "truth.csv"}
SHORT_S = 24


def ambient_gaze(*arguments):
    """Run the command, and return its CPU seconds and its peak memory in MB."""
    command = [sys.executable, "-m", "ambient_gaze.cli.main", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def evaluated(name, source, out, *options):
    """Print one line of figures, and return the gaze points."""
    cpu_s, memory_mb = ambient_gaze("evaluate", source, "--out", out, *options)
    (run,) = json.loads((out / "results.json").read_text())["runs"]
    rate = sum(file.stat().st_size for file in source.glob("*.mcap")) / 1e6 / run["duration_s"] * 60
    print(
        f"{name:10} {run['duration_s']:4.0f} s long, {rate:4.0f} MB a minute; evaluate: {cpu_s:5.1f} s of CPU,",
        f"{memory_mb:.0f} MB, error {run['error_deg']:.2f}°",
    )
    return np.genfromtxt(out / "frames.csv", delimiter=",", names=True, usecols=("gaze_x", "gaze_y"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help=f"a recording of 240 s or more: video.mp4, {', '.join(FILES.values())}"
    )
    folder = parser.parse_args().folder
    options = [part for name, file in FILES.items() for part in (f"--{name}", folder / file)]
    with tempfile.TemporaryDirectory() as name:
        scratch, gaze = Path(name), {}
        for image_format, duration_s in (("png", SHORT_S), ("raw", SHORT_S), ("jpeg", SHORT_S), ("jpeg", 10 * SHORT_S)):
            bag = scratch / f"{image_format}_{duration_s}"
            stored = ("--image-format", image_format, "--duration-s", duration_s)
            ambient_gaze("record", folder / "video.mp4", "--out", bag, *stored, *options)
            gaze[bag.name] = evaluated(bag.name, bag, scratch / "results")
        direct = evaluated("video", folder / "video.mp4", scratch / "results", *options)
    for name, points in gaze.items():
        gaps_px = np.hypot(*(points[axis] - direct[axis][: len(points)] for axis in ("gaze_x", "gaze_y")))
        median_px, most_px = np.nanpercentile(gaps_px, (50, 100))
        print(f"{name:10} differs from the video by {median_px:.1f} px (median), and {most_px:.1f} at most")


if __name__ == "__main__":
    main()
