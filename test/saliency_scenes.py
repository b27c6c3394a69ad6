"""Drawn screens and eyes for the saliency tests."""

import cv2
import numpy as np

from ambient_gaze import sample
from ambient_gaze.files.pyav import av
from ambient_gaze.geometry.screen import Screen

SCREEN = Screen(1920, 1080, 0.531, 0.299)
FRAME_NS = 66_666_667


def ground(width=640, height=360, seed=0):
    """A faint texture, so that nothing takes it for a bar."""
    noise = np.random.default_rng(seed).normal(120, 8, (height // 20, width // 20, 1)).repeat(3, 2)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC).astype(np.uint8)


def with_disc(image, x, y, colour=(30, 30, 240)):
    """A disc at these shares of the image's width and height."""
    height, width = image.shape[:2]
    return cv2.circle(image.copy(), (round(x * width), round(y * height)), height // 18, colour, -1, cv2.LINE_AA)


def peak(values):
    """Where a map is highest, in shares of its width and height."""
    return (np.array(np.unravel_index(values.argmax(), values.shape)) + 0.5)[::-1] / values.shape[::-1]


def sample_frames(*numbers):
    with av.open(str(sample.VIDEO)) as container:
        frames = zip(range(max(numbers) + 1), container.decode(video=0), strict=False)
        return [frame.to_ndarray(format="bgr24") for number, frame in frames if number in numbers]


def write_video(path, images, rate_hz):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate_hz, width=images[0].shape[1], height=images[0].shape[0])
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    return str(path)


def counting_video(path, count, rate_hz, size=(160, 90)):
    """Picture n is the plain grey 20 + 10 n."""
    return write_video(path, [np.full((*size[::-1], 3), 20 + 10 * n, np.uint8) for n in range(count)], rate_hz)


def number_of(image):
    return round((float(image[image.shape[0] // 2, image.shape[1] // 2].mean()) - 20) / 10)


def eyes_looking_at(point, generator):
    """Both crops, for a point in shares of the screen."""
    eye = np.full((48, 64), 130, np.uint8)
    cv2.ellipse(eye, (32, 24), (20, 9), 0, 0, 360, 220, -1, cv2.LINE_AA)
    centre = np.array([32, 24]) + (point - 0.5) * (-12, 7)
    cv2.circle(eye, np.rint(16 * centre).astype(int), 16 * 7, 30, -1, cv2.LINE_AA, 4)
    return (np.hstack([eye, eye]) + generator.normal(0, 3, (48, 128))).clip(0, 255).astype(np.uint8)
