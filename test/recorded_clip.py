"""The start of the sample as a video, as a bag and as `track`'s table."""

import csv
from itertools import islice
from pathlib import Path

import av
import pytest
from click.testing import CliRunner

from ambient_gaze import sample
from ambient_gaze.cli.main import cli

FRAMES, CLICKS = 60, 5


PROFILE = Path(__file__).parent / "data/profiles/format-1-fused.npz"


FILES = {"camera_info": str(sample.CAMERA_INFO), "screen": str(sample.SCREEN), "labels": str(sample.LABELS)}


OPTIONS = [part for name, path in FILES.items() for part in (f"--{name.replace('_', '-')}", path)]


def command(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    with av.open(str(sample.VIDEO)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream("libx264", 30, {"preset": "ultrafast", "crf": "15"}, width=640, height=480)
        for frame in islice(source.decode(video=0), FRAMES):
            target.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
        target.mux(stream.encode())
    return path


@pytest.fixture(scope="session")
def bag(video):
    path = video.with_name("session")
    command("record", video, "--out", path, "--image-format", "png", "--truth", sample.TRUTH, *OPTIONS)
    return path


@pytest.fixture(scope="session")
def table(video):
    command("track", video, "--out", video.with_name("video.csv"), *OPTIONS)
    return video.with_name("video.csv")
