"""Two rendered people, and ways to put them in front of a tracker."""

from functools import cache
from itertools import groupby, islice
from pathlib import Path

import cv2
import numpy as np

from ambient_gaze import sample
from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.geometry.camera import Frame

MOVING = Path(__file__).parent / "data" / "head"  # 8 s of free motion and expressions (ICT-FaceKit, see NOTICE)
CAMERA = read_camera(MOVING / "camera.yaml")
EMPTY = np.full((480, 640, 3), 110, np.uint8)
PERIOD_NS = 33_333_333


@cache
def images(path=sample.VIDEO, count=60):
    return [picture.image for picture in islice(open_pictures(path), count)]


def other_person():
    return images(MOVING / "video.mp4", 240)


def play(tracker, pictures, camera=CAMERA, first=0):
    return [tracker.track(Frame((first + index) * PERIOD_NS, image, camera)) for index, image in enumerate(pictures)]


def people(heads):
    """Who was followed, in order."""
    return [person for person, _ in groupby(head.person for head in heads if head)]


def moved(image, right_px=0, down_px=0, scale=1.0, size=(640, 480)):
    transform = np.array([[scale, 0, right_px], [0, scale, down_px]], float)
    return cv2.warpAffine(image, transform, size, borderValue=(110, 110, 110))


def side_by_side(left, right):
    """The middles of two pictures; either may be EMPTY."""
    return np.hstack([left[:, 160:480], right[:, 110:430]])
