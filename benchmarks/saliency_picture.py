"""Draw a scene and show each stage of its saliency: python benchmarks/saliency_picture.py OUT.png"""

import sys

import cv2
import numpy as np
from matplotlib.figure import Figure

from ambient_gaze.datatypes.maps import ScreenImage
from ambient_gaze.saliency.gbvs import Gbvs
from ambient_gaze.saliency.mixing import sharp_map, thesis_channels, thesis_map
from ambient_gaze.saliency.settings import SaliencySettings
from ambient_gaze.saliency.stage import SaliencyStage


def scene(ball_x):
    """A person, a house and a ball in flight, in BGR."""
    image = np.linspace((235, 200, 165), (240, 228, 215), 720)[:, None].repeat(1280, 1).astype(np.uint8)

    def oval(x, y, width, height, colour, arc=(0, 360), thickness=-1):
        cv2.ellipse(image, (x, y), (width, height), 0, *arc, colour, thickness, cv2.LINE_AA)

    oval(300, 760, 900, 300, (140, 185, 150))
    oval(1100, 800, 800, 320, (125, 175, 135))
    cv2.rectangle(image, (960, 390), (1130, 530), (200, 220, 230), -1)
    cv2.fillPoly(image, [np.array([(935, 390), (1045, 305), (1155, 390)])], (90, 95, 120), cv2.LINE_AA)
    for x in range(900, 1200, 22):
        cv2.line(image, (x, 505), (x, 570), (245, 245, 245), 8)
    oval(ball_x, 210, 36, 36, (40, 50, 225))
    oval(330, 640, 150, 230, (150, 120, 90))
    oval(330, 400, 32, 50, (135, 165, 205))
    oval(330, 275, 88, 100, (45, 60, 85))
    oval(330, 305, 72, 92, (150, 180, 222))
    for x in (300, 360):
        oval(x, 290, 16, 8, (240, 240, 240))
        oval(x, 290, 8, 8, (40, 45, 60))
        oval(x, 275, 19, 6, (45, 60, 85), (180, 360), 4)
    oval(330, 324, 12, 7, (110, 135, 180), (0, 180), 4)
    oval(330, 352, 25, 11, (95, 95, 175), (0, 180))
    return cv2.resize(image, (640, 360), interpolation=cv2.INTER_AREA)


def main(out):
    before, now = scene(680), scene(695)
    stage = SaliencyStage(SaliencySettings())
    stage.process(ScreenImage(0, before))
    stage.process(ScreenImage(200_000_000, now))
    gbvs = Gbvs(now)
    low_level, faces = thesis_channels(stage.analysis)
    panels = {"screen (the ball moves)": now[..., ::-1]} | gbvs.static_channels() | gbvs.dynamic_channels(Gbvs(before))
    panels |= {"GBVS": low_level, "face channel": faces}
    panels |= {"thesis map": thesis_map(stage.analysis), "sharp map": sharp_map(stage.analysis)}
    figure = Figure(figsize=(11, 3.05), layout="constrained")
    for axes, (title, values) in zip(figure.subplots(2, 5).flat, panels.items(), strict=True):
        axes.imshow(values, cmap="magma")
        axes.set_title(title, fontsize=10)
        axes.set_axis_off()
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    main(sys.argv[1])
