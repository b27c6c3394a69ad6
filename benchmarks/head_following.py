"""The figures of docs/head-tracking.md on following one person: python benchmarks/head_following.py DATA

Each trial shows a person for 2 s, and then 1 s of somebody: the same person 3 s further into their clip, with the
picture altered, or the next person of the list. Clips are scaled to 640x480 and played at 30 Hz.
"""

import argparse
import logging
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from ambient_gaze.datatypes.head import OWNER
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.head.settings import HeadSettings
from ambient_gaze.head.tracker import HeadTracker

# Each person's clip and first frame. The second stretch of a blinks person has other glasses, or none.
PEOPLE = [
    *((f"recordings/{name}/video.mp4", 0) for name in ("head-1", "head-2", "real-a", "real-b")),
    ("faces/default.wmv", 0),
    *((f"recordings/turns-0{number}/video.mp4", 72) for number in (1, 2, 3, 4)),
    *(("recordings/blinks-a/video.mp4", first) for first in (20, 610, 1200, 1800, 2380, 2950)),
]
CAMERA = Camera.typical(640, 480)
SIDE_LIGHT = np.clip(1 + (np.arange(640)[:, None] - 320) / 150, 0.3, 1.5)
CHANGES = {
    "after a cut": lambda image: image,
    "after 1 s away, in half the light": lambda image: image // 2,
    "after 1 s away, in warm light": lambda image: cv2.multiply(image, (0.65, 0.9, 1.15, 0)),
    "in a later run, lit from one side": lambda image: (image * SIDE_LIGHT).clip(0, 255).astype(np.uint8),
}


def stretches(data):
    clips = {}
    for name, first in PEOPLE:
        if name not in clips:
            last = max(start for other, start in PEOPLE if other == name) + 180
            clips[name] = [picture.image for picture in islice(open_pictures(data / name), last)]
        images = [cv2.resize(image, (640, 480)) for image in clips[name][first : first + 180]]
        yield name, images[:60], images[150:]


def owner_share(tracker, before, images, how):
    """Of the frames with a face, after the tracker has seen `before`."""
    tracker.reset()
    for index, image in enumerate(before):
        tracker.track(Frame(index * 33_333_333, image, CAMERA))
    if "later run" in how:
        tracker.restore(tracker.state())
    start = len(before) + 30 * ("away" in how)
    heads = [tracker.track(Frame((start + index) * 33_333_333, image, CAMERA)) for index, image in enumerate(images)]
    return np.mean([head.person == OWNER for head in heads if head] or np.nan)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    people = list(stretches(parser.parse_args().data))
    logging.disable(logging.WARNING)
    cv2.setNumThreads(1)
    tracker = HeadTracker(HeadSettings())
    for how, change in CHANGES.items():
        shares = np.array([owner_share(tracker, first, map(change, later), how) for _, first, later in people])
        print(f"the same person {how}: the owner in {(shares > 0.5).sum()} of {len(people)}")
    for how in ("after a cut", "in a later run"):
        pairs = zip(people, [*people[1:], people[0]], strict=True)
        shares = np.array([owner_share(tracker, one[1], other[2], how) for one, other in pairs])
        print(f"another person {how}: told apart in {(shares < 0.5).sum()} of {len(people)}")


if __name__ == "__main__":
    main()
