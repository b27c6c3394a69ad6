"""Training people from the MakeHuman mesh: slow to draw, but with true shape, shadows and steep views."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ambient_gaze.arrays import Array
from ambient_gaze.eyes.crop import crop_eyes, to_angles
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from tools.eye_network.samples import SHOTS, Person, random_closures, random_heads_and_eyes_deg
from tools.eye_network.sensor import Sensor
from tools.heads.anny import PUPIL_DISTANCE_M, HeadMesh
from tools.heads.looks import random_light, random_look
from tools.heads.renderer import Renderer, Shot

WIDTH_PX, HEIGHT_PX, PIXEL_M = 240, 96, 0.0005
# Real eye corners lie lower than the mesh's, and so does the whole opening. Chosen by comparing with real crops.
INNER_CORNER_DROP_M, OUTER_CORNER_DROP_M, OPENING_DROP_M = 0.0022, 0.0012, 0.0008
_TURNS = (("Right", "Left"), ("Left", "Right"))  # which eye turns in and which out, looking left and then right
_MOODS = ("eyeSquint", "eyeWide", "browDown", "browOuterUp", "browInnerUp", "cheekSquint", "noseSneer", "mouthSmile")


class RenderedPeople:
    def __init__(self) -> None:
        whole = HeadMesh.load()
        ahead_m, _, above_m = whole.rest_m[whole.skin].mean(1).T
        self._mesh = mesh = replace(
            whole, skin=whole.skin[(ahead_m > -0.05) & (abs(above_m) < 0.055)]
        )  # all that shows
        self._renderer = Renderer(mesh, WIDTH_PX, HEIGHT_PX, SHOTS)

        def both(prefix: str) -> Array:
            return mesh.expressions_m[np.char.startswith(mesh.expression_names, prefix)].sum(0)

        looks = [both("eyeLookDown"), both("eyeLookUp")]
        looks += [mesh.expression(f"eyeLookIn{a}") + mesh.expression(f"eyeLookOut{b}") for a, b in _TURNS]
        self._moves_m = np.array([*looks, *map(both, _MOODS)])
        self._blinks_m = np.array([mesh.expression("eyeBlinkRight"), mesh.expression("eyeBlinkLeft")])

    def person(self, seed: int) -> Person:
        rng = np.random.default_rng(seed)
        neutral_m = self._mesh.random_identity(rng, rng.uniform(0.1, 0.4))
        centres_m = self._mesh.eyeball_centres_m(neutral_m)
        turns, looks = _turns_and_looks(rng)
        vertices_m, closures = self._faces(rng, neutral_m, centres_m, looks)
        distances_m = rng.uniform(0.45, 1.0) * np.exp(rng.normal(0, 0.12, SHOTS))
        targets_m = looks * (distances_m * np.exp(rng.uniform(-0.1, 0.15 if rng.random() < 0.7 else 1.5)))[:, None]
        # The optical axis is off the line of sight: outward in both eyes, and a little up or down.
        kappa = np.radians(rng.normal(0, 0.9, (2, 3)) + np.outer([-1, 1], [0, 1, 0]) * rng.uniform(-0.5, 5))
        dim = rng.random() < 0.2  # dark eyes under ceiling lights are the hard case, and a common one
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
            eyes = crop_eyes(_filmed(picture, shot.camera, sensor, rng), head)
            crops.append(eyes.image)
            facts.append([*to_angles(shot.pose.rotation @ look @ eyes.axes), *eyes.facing, *closure])
        return Person(np.array(crops), np.array(facts, np.float32))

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

        closures = random_closures(rng)
        droop = np.clip(rng.normal(rng.uniform(-0.15, 0.12), 0.03, (SHOTS, 1)), -0.2, 0.3)
        to_shut = np.maximum(gap_m(vertices_m), 0)[:, None] / -gap_m(self._blinks_m.sum(0))
        shutting = to_shut * (droop + closures * (1.04 - droop))
        vertices_m += np.tensordot(shutting.astype(np.float32), self._blinks_m, 1)
        # The mesh's own eyes vary too little in outline, so stretch, shear and shift them over their eyeballs.
        near_m = neutral_m - centres_m[(neutral_m[:, 1] > 0).astype(int)]
        reach = np.exp(-(((near_m[:, 1:] ** 2).sum(1) / 0.024**2) ** 2)) * np.minimum(
            np.abs(neutral_m[:, 1]) / 0.015, 1
        )
        outward_m, up_m = near_m[:, 1] * np.sign(neutral_m[:, 1]), vertices_m[..., 2] - centres_m[:, 2].mean()
        widening, heightening, slant, bow = rng.normal([0.03, 0.03, 0, 0], [0.05, 0.08, 0.03, 1.5]).tolist()
        ahead_m, aside_m, above_m = rng.normal([-0.0007, 0, -OPENING_DROP_M], [0.0007, 0.0004, 0.0003]).tolist()
        vertices_m[..., 1:] += reach[:, None] * (looks[:, None, 1:] * rng.uniform(0, [0.001, 0.002]))
        vertices_m[..., 2] -= self._renderer.along_lash_mm * (self._mesh.rest_m[:, 2] > -0.001) * rng.uniform(0, 0.0009)
        vertices_m[..., 0] += reach * ahead_m
        vertices_m[..., 1] += reach * (widening * outward_m + aside_m) * np.sign(neutral_m[:, 1])
        vertices_m[..., 2] += reach * (heightening * up_m + slant * outward_m + bow * outward_m**2 + above_m)
        corner_drops_m = np.where(outward_m < 0, INNER_CORNER_DROP_M, OUTER_CORNER_DROP_M)
        vertices_m[..., 2] -= reach * np.minimum((outward_m / 0.012) ** 2, 1) * corner_drops_m
        return vertices_m, closures


def _filmed(picture: Array, camera: Camera, sensor: Sensor, rng: np.random.Generator) -> Frame:
    fifths_px = round(WIDTH_PX / 5 * PIXEL_M / sensor.pixel_m / np.exp(rng.normal(0, 0.1)))
    width_px, height_px = 5 * fifths_px, 2 * fifths_px
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY).astype(np.float32)
    lens = _centred(width_px, height_px, camera.focal_px * width_px / WIDTH_PX)
    return Frame(0, sensor.capture(grey, (width_px, height_px), rng), lens)


def _centred(width_px: int, height_px: int, focal_px: float) -> Camera:
    matrix = [[focal_px, 0, (width_px - 1) / 2], [0, focal_px, (height_px - 1) / 2], [0, 0, 1]]
    return Camera(width_px, height_px, np.array(matrix))


def _turns_and_looks(rng: np.random.Generator) -> tuple[Array, Array]:
    """Head turns away from the camera, and gaze in the head frame."""
    head_deg, eyes_deg = random_heads_and_eyes_deg(rng)
    yaw, pitch = np.radians(eyes_deg).T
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
