"""The demo's recording: 25 s of a rendered head (ICT-FaceKit, see NOTICE) that clicks 62 times, with its true gaze."""

from pathlib import Path

FOLDER = Path(__file__).parent
VIDEO = FOLDER / "video.mp4"
LABELS = FOLDER / "labels.csv"
TRUTH = FOLDER / "truth.csv"
CAMERA_INFO = FOLDER / "camera.yaml"
SCREEN = FOLDER / "screen.yaml"
