"""Recordings to time: the project's own, mirrored, enlarged, shifted and relit so that nothing is tuned to them."""

import csv
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import yaml
from saliency_picture import scene

from ambient_gaze import sample
from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.files.screen_file import read_screen

CLICKS = sample.VIDEO.parent
DOTS = Path(__file__).parents[1] / "test" / "data" / "dots"
SIZES = {"480p": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080)}
ZOOM, SHIFT = 1.07, (0.03, -0.02)  # the shift is in shares of the height
RATE_HZ = 30


@dataclass(frozen=True)
class Input:
    """A folder with video.mp4, and perhaps camera.yaml, screen.yaml and labels.csv."""

    folder: Path

    @property
    def video(self):
        return str(self.folder / "video.mp4")

    @property
    def frames(self):
        return open_pictures(self.video).count

    @property
    def files(self):
        names = {"camera_info": "camera.yaml", "screen": "screen.yaml", "labels": "labels.csv"}
        return {option: str(self.folder / name) for option, name in names.items() if (self.folder / name).exists()}


def write_video(path, images):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", RATE_HZ, options={"preset": "ultrafast", "crf": "20"})
        for number, image in enumerate(images):
            if number == 0:
                stream.height, stream.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())


def altered(source, folder, size, repeats=1, most_frames=None):
    """`source` played so many times over, each time in another light."""
    folder.mkdir()
    camera, screen = read_camera(source / "camera.yaml"), read_screen(source / "screen.yaml")
    scale = ZOOM * size[1] / camera.height_px
    centre = (np.array(size) - 1) / 2 + size[1] * np.array(SHIFT)
    mirror = np.diag([-scale, scale])
    warp = np.column_stack([mirror, centre - mirror @ camera.matrix[:2, 2]])

    def images():
        for repeat in range(repeats):
            tones = (255 * np.linspace(0, 1, 256) ** (0.9 + 0.07 * repeat)).astype(np.uint8)
            for picture in islice(open_pictures(source / "video.mp4"), most_frames):
                yield cv2.warpAffine(cv2.LUT(picture.image, tones), warp, size, borderMode=cv2.BORDER_REPLICATE)

    write_video(folder / "video.mp4", images())
    focal, (x, y) = scale * camera.focal_px, centre.tolist()
    matrix = {"data": [focal, 0, x, 0, focal, y, 0, 0, 1]}
    calibration = {"image_width": size[0], "image_height": size[1], "camera_matrix": matrix}
    (folder / "camera.yaml").write_text(yaml.safe_dump(calibration))
    (folder / "screen.yaml").write_bytes((source / "screen.yaml").read_bytes())
    frames = Input(folder).frames // repeats
    with (source / "labels.csv").open() as file:
        labels = [row for row in csv.DictReader(file) if int(row["frame"]) < frames]
    lines = [
        f"{repeat * frames + int(row['frame'])},{screen.width_px - float(row['x']):.1f},{row['y']},{row['kind']}"
        for repeat in range(repeats)
        for row in labels
    ]
    if lines:
        (folder / "labels.csv").write_text("\n".join(["frame,x,y,kind", *lines]))
    return Input(folder)


def write_stimulus(path, seconds):
    """A film that never stands still, with a cut every four seconds."""
    shot = [scene(500 + 5 * frame) for frame in range(4 * RATE_HZ)]
    cuts = (divmod(frame, len(shot)) for frame in range(seconds * RATE_HZ))
    write_video(path, (np.roll(shot[frame], cut, axis=2) for cut, frame in cuts))
    return str(path)
