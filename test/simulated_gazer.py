"""A person whose eyes the network misreads in a known way, for testing `fused` apart from any picture."""

import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.datatypes.label import Label
from ambient_gaze.eyes.crop import Eyes, to_angles
from ambient_gaze.eyes.reading import Reading
from ambient_gaze.gaze.fused.estimator import FusedEstimator
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from ambient_gaze.geometry.screen import Screen

SCREEN = Screen(1920, 1080, 0.53, 0.3)
FRAME_NS = 33_333_333
GREY_PER_RAD, DITHER = 120, np.tile(np.linspace(-0.47, 0.47, 16), 2)
BASIS_RAD = np.radians(3.5) * np.eye(1, 12).repeat(2, axis=0)  # as the network's does, it holds a person's offset
OUTWARD_RAD = np.radians([[-3.0, 0.0], [3.0, 0.0]])  # each eye's own axis, from the line of sight


class Gazer:
    def __init__(self, screen=SCREEN, live=False, seed=0, **settings):
        self.estimator = FusedEstimator(GazeSettings(**settings), screen, live)
        self.estimator._read = self.read
        if screen:
            self.estimator._viewing._read = self.read
        self.rng, self.stamp_ns, self.recent = np.random.default_rng(seed), 0, []
        self.screen_pose, self.offset_deg, self.head_spread = SCREEN.pose(12), np.array([4.0, -3.0]), 1.0
        self.size, self.shut_eye = 1.0, None  # the screen's true size, over the stated one
        self.move_head()

    def move_head(self):
        turn = Rotation.from_rotvec(self.rng.normal(0, 0.12, 3) * self.head_spread).as_matrix()
        self.head = Pose(FACING_CAMERA @ turn, [0, 0, 0.6] + self.rng.normal(0, 0.04, 3) * self.head_spread)

    def somewhere(self):
        return self.rng.uniform(0, SCREEN.size_px)

    def target_m(self, point_px):
        return self.screen_pose.apply(self.size * SCREEN.to_metres(np.asarray(point_px, float)))

    def reading(self, point_px, deviation_deg=1.0, closure=0.0):
        self.stamp_ns += FRAME_NS
        eyes = Eyes(self.stamp_ns, self.rng.integers(110, 115, (48, 128), np.uint8), self.head)
        true_rad = to_angles((self.target_m(point_px) - self.head.position_m) @ eyes.axes)
        error_rad = np.radians(self.offset_deg + self.rng.normal(0, 0.4, 2))
        angles_rad = 0.88 * true_rad + 0.05 * eyes.facing + error_rad
        for eye, (crop, outward_rad) in enumerate(zip(np.hsplit(eyes.image, 2), OUTWARD_RAD, strict=True)):
            crop[0, :32] = np.round(128 + GREY_PER_RAD * np.repeat(angles_rad + outward_rad, 16) + DITHER).clip(0, 255)
            if eye == self.shut_eye:
                crop[:] = 112
        return self.read(eyes, deviation_deg, closure)

    def read(self, eyes, deviation_deg=1.0, closure=0.0):
        """Stands in for the eye network: the angles are written in each crop's first row, and a flat crop is unread."""
        crops = np.array(np.hsplit(eyes.image, 2))
        is_read = np.ptp(crops[:, 1:], axis=(1, 2)) > 0
        angles_rad = (crops[is_read, 0, :32].reshape(-1, 2, 16).mean((0, 2)) - 128) / GREY_PER_RAD
        deviation_rad = np.radians([deviation_deg] * 2)
        return Reading(eyes, angles_rad, deviation_rad, closure, BASIS_RAD, is_read)

    def look(self, point_px, frames=3, **how):
        """The gaze estimated in each frame."""
        self.recent = [self.reading(point_px, **how) for _ in range(frames)]
        return [self.estimator.estimate(reading) for reading in self.recent]

    def teach(self, count, kind="click", stray_share=0.0, within_px=SCREEN.size_px, frames=3, relabel=None):
        for _ in range(count):
            self.move_head()
            point_px = self.rng.uniform(0, within_px)
            self.look(self.somewhere() if self.rng.random() < stray_share else point_px, frames)
            point_px += self.rng.normal(0, 20 if kind == "click" else 5, 2)
            point_px = relabel(point_px) if relabel else point_px
            point = self.target_m(point_px) if kind == "target" else point_px
            assert self.estimator.learn(Label(self.stamp_ns, kind, point), self.recent)

    def trial(self, count=40):
        """The rays' mean error in degrees, and the share of true points inside the 95% ellipse."""
        errors_deg, inside = [], []
        for _ in range(count):
            self.move_head()
            gaze = self.look(point_px := self.somewhere())[-1]
            if gaze.point_px is None:
                cosine = gaze.direction @ unit(self.target_m(point_px) - gaze.origin_m)
            else:
                cosine = np.prod([unit(self.target_m(p) - gaze.origin_m) for p in (point_px, gaze.point_px)], 0).sum()
                miss_px = gaze.point_px - point_px
                inside.append(miss_px @ np.linalg.solve(gaze.covariance_px2, miss_px) < 5.991)
            errors_deg.append(np.degrees(np.arccos(min(cosine, 1))))
        return np.mean(errors_deg), np.mean(inside or [np.nan])
