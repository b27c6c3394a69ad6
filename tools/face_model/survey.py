"""Renders random people from many sides, and notes where the landmark network puts its points."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import trange

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from ambient_gaze.head.face_model import PUPIL_DISTANCE_M
from ambient_gaze.head.landmarks import Landmarker, Landmarks, Region
from ambient_gaze.models import ModelSettings
from tools.heads.anny import HeadMesh
from tools.heads.looks import random_light, random_look
from tools.heads.renderer import Renderer, Shot

SIZE_PX = 192
SHOTS = 24  # of each person
_SPREAD = 0.22  # of the shape sliders: more gives caricatures
_PIXEL_M = 0.0014
_MIDDLE_M = np.array([0.0, 0.0, -0.025])
# Each gesture moves these of the mesh's expression units, on both sides of the face together.
GESTURES = (
    "jawOpen", "mouthSmile", "mouthFrown", "mouthPucker", "mouthFunnel", "mouthStretch", "mouthLeft", "mouthRight",
    "mouthUpperUp", "mouthLowerDown", "mouthShrugLower", "jawLeft", "jawRight", "browInnerUp", "browOuterUp",
    "browDown", "noseSneer", "cheekPuff", "cheekSquint",
)  # fmt: skip
_BROW_GAIN = 1.8  # the mesh's brows move less than people's
_GESTURE_SHARES = np.array([0.4, 0.4, *[0.1] * 11, 0.3, 0.3, 0.25, 0.1, 0.05, 0.1])


@dataclass(frozen=True, eq=False)
class Sitting:
    """One person's pictures. Lengths are scaled to the model's pupil distance."""

    neutral_m: Array  # (vertices, 3)
    scale: float  # of the mesh's displacements
    poses: list[Pose]
    cameras: list[Camera]
    gestures: Array  # (shots, gestures)
    landmarks: list[Landmarks]
    pictures: list[Array]


def gesture_moves_m(mesh: HeadMesh) -> Array:
    """(gestures, vertices, 3)."""
    return np.array([_moves_m(mesh, name) * (_BROW_GAIN if name.startswith("brow") else 1) for name in GESTURES])


def random_gestures(rng: np.random.Generator, count: int) -> Array:
    shape = count, len(GESTURES)
    return rng.uniform(0.1, 0.9, shape) * (rng.random(shape) < _GESTURE_SHARES) * (rng.random((count, 1)) < 0.6)


def survey(mesh: HeadMesh, people: int, seed: int) -> list[Sitting]:
    renderer, landmarker = Renderer(mesh, SIZE_PX, SIZE_PX), Landmarker(ModelSettings())
    return [_sit(mesh, renderer, landmarker, np.random.default_rng([seed, n])) for n in trange(people, unit="person")]


def _sit(mesh: HeadMesh, renderer: Renderer, landmarker: Landmarker, rng: np.random.Generator) -> Sitting:
    neutral_m = mesh.random_identity(rng, _SPREAD)
    scale = PUPIL_DISTANCE_M / np.ptp(mesh.eyeball_centres_m(neutral_m)[:, 1])
    gestures = random_gestures(rng, SHOTS)
    faces_m = neutral_m + np.tensordot(gestures, gesture_moves_m(mesh), 1)
    shots = [_shot(mesh, face_m, scale, rng) for face_m in faces_m]
    pictures = [_as_filmed(picture, rng) for picture in renderer.draw(neutral_m, random_look(rng, 0.2), shots)]
    landmarks = []
    for shot, picture in zip(shots, pictures, strict=True):
        eyes_px = shot.camera.project(shot.pose.apply(mesh.eyeball_centres_m(neutral_m)))
        across = eyes_px[1] - eyes_px[0]
        middle_px = shot.camera.project(shot.pose.apply(_MIDDLE_M))
        first = landmarker.locate(picture, Region(middle_px, SIZE_PX, np.arctan2(across[1], across[0])))
        landmarks.append(landmarker.locate(picture, Region.of_landmarks(first.points_px)))
    poses = [Pose(shot.pose.rotation, shot.pose.position_m * scale) for shot in shots]
    return Sitting(neutral_m * scale, scale, poses, [shot.camera for shot in shots], gestures, landmarks, pictures)


def _shot(mesh: HeadMesh, face_m: Array, scale: float, rng: np.random.Generator) -> Shot:
    turn_deg = rng.normal(0, [25, 17, 8]).clip([-55, -38, -25], [55, 38, 25])
    rotation = FACING_CAMERA @ Rotation.from_euler("ZYX", turn_deg, degrees=True).as_matrix()
    distance_m = rng.uniform(0.4, 1.0)
    focal_px, centre_px = distance_m * scale / _PIXEL_M, (SIZE_PX - 1) / 2
    camera = Camera(SIZE_PX, SIZE_PX, np.array([[focal_px, 0, centre_px], [0, focal_px, centre_px], [0, 0, 1]]))
    # The lids and the gaze are not actions of the model: what they do to the landmarks is measured as noise.
    gaze = unit(np.r_[1, rng.normal(0, [0.3, 0.2])])
    closure = rng.uniform(0.5, 1) if rng.random() < 0.1 else np.clip(0.1 - 0.8 * gaze[2], -0.1, 0.5)
    pose = Pose(rotation, np.array([0, 0, distance_m]) - rotation @ _MIDDLE_M)
    return Shot(face_m + closure * _moves_m(mesh, "eyeBlink"), pose, camera, random_light(rng), np.array([gaze, gaze]))


def _moves_m(mesh: HeadMesh, gesture: str) -> Array:
    return mesh.expressions_m[np.char.startswith(mesh.expression_names, gesture)].sum(0)


def _as_filmed(picture: Array, rng: np.random.Generator) -> Array:
    """Exposed for the face, blurred and noisy."""
    gain = rng.uniform(60, 145) / picture[64:128, 64:128].mean()
    blurred = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.0))
    return (blurred * gain + rng.normal(0, rng.uniform(0.5, 3), (SIZE_PX, SIZE_PX, 1))).clip(0, 255).astype(np.uint8)
