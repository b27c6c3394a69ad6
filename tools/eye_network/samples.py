"""Training samples: one random person at a time, seen by one random camera, cropped as the product crops."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import crop_eyes, to_angles
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from tools.heads.anny import PUPIL_DISTANCE_M, HeadMesh
from tools.heads.looks import random_light, random_look
from tools.heads.renderer import Renderer, Shot

SHOTS = 32
WIDTH_PX, HEIGHT_PX, PIXEL_M = 320, 160, 0.0004
_TURNS = (("Right", "Left"), ("Left", "Right"))  # which eye turns in and which out, looking left and then right
_MOODS = ("eyeSquint", "eyeWide", "browDown", "browOuterUp", "browInnerUp", "cheekSquint", "noseSneer", "mouthSmile")


@dataclass(frozen=True)
class Sensor:
    pixel_m: float
    blur_px: float
    sharpening: float
    noise: float
    exposure: float
    gamma: float
    quality: int
    denoising: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Sensor":
        return cls(
            pixel_m=np.clip(rng.lognormal(np.log(0.0011), 0.35), 0.00045, 0.0028),
            blur_px=rng.uniform(0.1, 0.6) if rng.random() < 0.7 else rng.uniform(0.6, 1.1),
            sharpening=rng.uniform(0, 1.2) * (rng.random() < 0.5),
            noise=np.exp(rng.uniform(-1, 1.4)),
            exposure=np.exp(rng.uniform(np.log(35), np.log(200))),
            gamma=np.exp(rng.normal(0.1, 0.25)),
            quality=int(rng.uniform(45, 98)),
            denoising=rng.uniform(4, 14) * (rng.random() < 0.35),
        )

    def capture(self, picture: Array, camera: Camera, rng: np.random.Generator) -> Frame:
        width = 2 * round(WIDTH_PX * PIXEL_M / self.pixel_m / np.exp(rng.normal(0, 0.1)) / 2)
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
        grey = cv2.resize(grey, (width, width // 2), interpolation=cv2.INTER_AREA)
        grey = cv2.GaussianBlur(grey, (0, 0), self.blur_px * np.exp(rng.normal(0, 0.12)))
        if rng.random() < 0.08:  # the head moved during the exposure
            grey = cv2.blur(grey, (1 + 2 * rng.integers(0, [3, 2])).tolist())
        grey = np.float32(self.exposure) * (grey / (grey.mean() + 1e-3)) ** np.float32(self.gamma)
        grey += self.noise * rng.standard_normal(grey.shape, np.float32)
        if self.denoising:
            grey = cv2.bilateralFilter(grey, 5, self.denoising, 1.5)
        image = cv2.addWeighted(grey, 1 + self.sharpening, cv2.blur(grey, (3, 3)), -self.sharpening, 0, dtype=cv2.CV_8U)
        image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1], 0)
        focal_px = camera.focal_px * width / WIDTH_PX
        return Frame(0, image, _centred(width, width // 2, focal_px))


class Sampler:
    def __init__(self) -> None:
        self._mesh = mesh = HeadMesh.load()
        self._renderer = Renderer(mesh, WIDTH_PX, HEIGHT_PX)

        def both(prefix: str) -> Array:
            return mesh.expressions_m[np.char.startswith(mesh.expression_names, prefix)].sum(0)

        looks = [both("eyeLookDown"), both("eyeLookUp")]
        looks += [mesh.expression(f"eyeLookIn{a}") + mesh.expression(f"eyeLookOut{b}") for a, b in _TURNS]
        self._moves_m = np.array([*looks, *map(both, _MOODS)])
        self._blink_m = both("eyeBlink")

    def person(self, seed: int) -> tuple[Array, Array]:
        """Crops (SHOTS, 48, 128), and for each: gaze angles (2), the tracked head's facing (2), closure."""
        rng = np.random.default_rng(seed)
        neutral_m = self._mesh.random_identity(rng, rng.uniform(0.1, 0.4))
        centres_m = self._mesh.eyeball_centres_m(neutral_m)
        turns, looks = _turns_and_looks(rng)
        vertices_m, closures = self._faces(rng, neutral_m, centres_m, looks)
        distances_m = rng.uniform(0.45, 1.0) * np.exp(rng.normal(0, 0.12, SHOTS))
        targets_m = looks * (distances_m * np.exp(rng.uniform(-0.1, 0.15 if rng.random() < 0.7 else 1.5)))[:, None]
        # The optical axis is off the line of sight: outward in both eyes, and a little up or down.
        kappa = np.radians(rng.normal(0, 0.9, (2, 3)) + np.outer([-1, 1], [0, 1, 0]) * rng.uniform(-0.5, 5))
        dim = rng.random() < 0.3  # dark eyes under ceiling lights are the hard case, and a common one
        light, pupil, drift = random_light(rng, 0.7 if dim else 0.2), rng.uniform(0.2, 0.55), rng.uniform(0, 0.35)
        shots = []
        for turn, distance_m, face_m, target_m in zip(turns, distances_m, vertices_m, targets_m, strict=True):
            rotation = FACING_CAMERA @ turn
            pose = Pose(rotation, np.r_[rng.normal(0, 0.001, 2), distance_m] - 0.01 * rotation[:, 0])
            drifted = light | {
                "key": unit(light["key"] + rng.normal(0, drift, 3)),
                "power": light["power"] * np.exp(rng.normal(0, drift, 4) * [1, 1, 1, 0]),
            }
            camera = _centred(WIDTH_PX, HEIGHT_PX, distance_m / PIXEL_M)
            axes = unit(unit(target_m - centres_m) + kappa)
            shots.append(Shot(face_m, pose, camera, drifted, axes, pupil * np.exp(rng.normal(0, 0.1))))
        pictures = self._renderer.draw(neutral_m, random_look(rng, 0.55 if dim else 0.3, deep_set=dim), shots)

        sensor, crops, facts = Sensor.random(rng), [], []
        tracked = _tracked(rng, [shot.pose for shot in shots], np.ptp(centres_m[:, 1]))
        for picture, shot, head, look, closure in zip(pictures, shots, tracked, looks, closures, strict=True):
            eyes = crop_eyes(sensor.capture(picture, shot.camera, rng), head)
            crops.append(eyes.image)
            facts.append([*to_angles(shot.pose.rotation @ look @ eyes.axes), *eyes.facing, closure])
        return np.array(crops), np.array(facts, np.float32)

    def _faces(self, rng: np.random.Generator, neutral_m: Array, centres_m: Array, looks: Array) -> tuple[Array, Array]:
        """Lids follow the gaze as far as this person's do, then close by a chosen share of what is left open."""
        eagerness = rng.triangular(0.25, 0.9, 1.55)
        follow = eagerness * np.exp(rng.normal([0, 0.15, -0.3, -0.3], 0.15))
        following = np.maximum(looks[:, [2, 2, 1, 1]] * [-1, 1, 1, -1], 0) * follow / 0.45
        habit = rng.exponential(0.15, len(_MOODS)) * (rng.random(len(_MOODS)) < 0.6)
        passing = rng.exponential(0.25, (SHOTS, len(_MOODS))) * (
            rng.random((SHOTS, len(_MOODS))) < rng.uniform(0, 0.15)
        )
        weights = np.c_[following, np.minimum(habit + passing, 0.9)].astype(np.float32)
        vertices_m = neutral_m + np.tensordot(weights, self._moves_m, 1)
        upper, lower = self._renderer.upper_lids, self._renderer.lower_lids
        middle = [lids[abs(abs(self._mesh.rest_m[lids, 1]) - 0.032) < 0.004] for lids in (upper, lower)]

        def gap_m(points_m: Array) -> Array:
            return points_m[..., middle[0], 2].mean(-1) - points_m[..., middle[1], 2].mean(-1)

        closures = np.where(rng.random(SHOTS) < 0.14, np.minimum(rng.uniform(0.1, 1.2, SHOTS), 1), 0)
        droop = np.clip(rng.normal(rng.uniform(-0.15, 0.12), 0.03, SHOTS), -0.2, 0.3)
        shutting = np.maximum(gap_m(vertices_m), 0) / -gap_m(self._blink_m) * (droop + closures * (1.04 - droop))
        vertices_m += shutting.astype(np.float32)[:, None, None] * self._blink_m
        # The mesh's own eyes vary too little in outline, so stretch, shear and shift them over their eyeballs.
        near_m = neutral_m - centres_m[(neutral_m[:, 1] > 0).astype(int)]
        reach = np.exp(-(((near_m[:, 1:] ** 2).sum(1) / 0.024**2) ** 2)) * np.minimum(
            np.abs(neutral_m[:, 1]) / 0.015, 1
        )
        outward_m, up_m = near_m[:, 1] * np.sign(neutral_m[:, 1]), vertices_m[..., 2] - centres_m[:, 2].mean()
        widening, heightening, slant, bow = rng.normal([0.05, 0.08, 0, 0], [0.07, 0.14, 0.05, 3]).tolist()
        ahead_m, aside_m, above_m = rng.normal([-0.0007, 0, 0], [0.0009, 0.0004, 0.0005]).tolist()
        vertices_m[..., 1:] += reach[:, None] * (looks[:, None, 1:] * rng.uniform(0, [0.001, 0.002]))
        vertices_m[..., 2] -= self._renderer.along_lash_mm * (self._mesh.rest_m[:, 2] > -0.001) * rng.uniform(0, 0.0009)
        vertices_m[..., 0] += reach * ahead_m
        vertices_m[..., 1] += reach * (widening * outward_m + aside_m) * np.sign(neutral_m[:, 1])
        vertices_m[..., 2] += reach * (heightening * up_m + slant * outward_m + bow * outward_m**2 + above_m)
        return vertices_m, closures


def _centred(width_px: int, height_px: int, focal_px: float) -> Camera:
    matrix = [[focal_px, 0, (width_px - 1) / 2], [0, focal_px, (height_px - 1) / 2], [0, 0, 1]]
    return Camera(width_px, height_px, np.array(matrix))


def _turns_and_looks(rng: np.random.Generator) -> tuple[Array, Array]:
    """Head turns away from the camera, and gaze in the head frame. Half the people look around the camera."""
    usual_deg = rng.normal([0, 3], [9, 10]) * (2 if rng.random() < 0.15 else 1)
    head_deg = np.clip(usual_deg + rng.normal(0, [13, 9], (SHOTS, 2)) * rng.uniform(0.2, 1.4), [-60, -42], [60, 42])
    eyes_deg = rng.normal(rng.normal([0, 4], [3, 6]), [17, 12], (SHOTS, 2))
    if rng.random() < 0.5:
        eyes_deg += [0, 6] - head_deg * rng.uniform(0.5, 1)
    yaw, pitch = np.radians(np.tanh(eyes_deg / [60, 48]) * [60, 48]).T
    turns = Rotation.from_euler("XZY", np.c_[rng.normal(0, 3, SHOTS), head_deg], degrees=True).as_matrix()
    return turns, np.c_[np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)]


def _tracked(rng: np.random.Generator, poses: list[Pose], pupil_distance_m: float) -> list[Pose]:
    """The poses as a tracker would report them: biased for this person, and noisy."""
    noise = np.exp(rng.uniform(-0.9, 0.5))
    turns_deg = rng.normal(0, [0.9, 4.5, 2]) + rng.normal(0, [0.8, 2, 2], (SHOTS, 3)) * noise
    shifts_m = (rng.normal(0, [2.5, 0.7, 1.5]) + rng.normal(0, 0.8, (SHOTS, 3)) * noise) / 1000
    scales = PUPIL_DISTANCE_M[0] / pupil_distance_m * np.exp(rng.normal(0, 0.035) + rng.normal(0, 0.015, SHOTS) * noise)
    turns = Rotation.from_rotvec(turns_deg, degrees=True).as_matrix()
    return [
        Pose(pose.rotation @ turn, pose.apply(shift_m) * scale)
        for pose, turn, shift_m, scale in zip(poses, turns, shifts_m, scales, strict=True)
    ]
