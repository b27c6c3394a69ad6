"""The sample, fed frame by frame into the chain of nodes as another driver would."""

from functools import cache
from itertools import islice

import numpy as np

from ambient_gaze import sample
from ambient_gaze.datatypes.label import Label
from ambient_gaze.files.camera_info import read_camera
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.ros.planned import node_class
from ambient_gaze.ros.wire import conversions, messages, topics

CHAIN = ("head_tracker", "eye_cropper", "labeller", "gaze_estimator")
FRAME_NS, START_NS = 33_333_333, 100_000_000_000
TRUTH = np.genfromtxt(sample.TRUTH, delimiter=",", names=True)
CLICKS = {int(row[0]): row[1:] for row in np.loadtxt(sample.LABELS, delimiter=",", skiprows=1, usecols=(0, 1, 2))}
SAMPLE_OPTIONS = ("--camera-info", sample.CAMERA_INFO, "--screen", sample.SCREEN, "--labels", sample.LABELS)


@cache
def pictures():
    return [picture.image for picture in islice(open_pictures(sample.VIDEO), 120)]


def stamp_of(frame):
    return START_NS + frame * FRAME_NS


def start_chain(ros, **parameters):
    """The nodes by name, in the test's process."""
    parameters = {"screen": str(sample.SCREEN), **parameters}
    return {name: ros.add(node_class(name), **parameters) for name in CHAIN}


class Feed:
    def __init__(self, ros, topic=topics.IMAGE, qos=None, encode=messages.image_message, info_topic=topics.CAMERA_INFO):
        self._ros, self._encode, self._camera = ros, encode, read_camera(sample.CAMERA_INFO)
        self.states, self.points = ros.collect(topics.GAZE_STATE), ros.collect(topics.GAZE_POINT)
        self.images = ros.publisher(topic, subscribers=2, qos=qos)
        self._infos = ros.publisher(info_topic, subscribers=2)

    @property
    def state(self):
        return conversions.gaze_state_from(self.states[-1])

    def send(self, frame, stamp_ns=None, image=None):
        header = messages.header(stamp_of(frame) if stamp_ns is None else stamp_ns, "lens")
        self._infos.publish(conversions.camera_message(self._camera, header))
        self.images.publish(self._encode(pictures()[frame] if image is None else image, header))

    def show(self, frame, **changes):
        """Send a frame, and wait for what the estimator makes of it."""
        count = len(self.states)
        self.send(frame, **changes)
        self._ros.until(lambda: len(self.states) > count, f"the result of frame {frame}")

    def play(self, frames, clicks=True):
        for frame in frames:
            self.show(frame)
            if clicks and frame in CLICKS:
                self.label(Label(stamp_of(frame), "click", CLICKS[frame]))

    def label(self, label, frame_id="lens"):
        self._ros.publish(topics.LABEL_TOPICS[label.kind], conversions.label_message(label, frame_id))

    def push_through(self, frame):
        """For nodes in other processes, which may not have found each other yet: send until a result comes."""
        for _ in range(200):
            self.send(frame)
            self._ros.spin(0.3)
            if self.states and self.state.stamp_ns == stamp_of(frame):
                return
        raise AssertionError(f"frame {frame} did not come through")
