"""Builds the shipped face model from the `anny` wheel's heads: `python -m tools.build_face_model`."""

from pathlib import Path

import click
import numpy as np

from ambient_gaze.arrays import Array
from ambient_gaze.head.face_model import FaceModel
from ambient_gaze.head.head_model import MODEL_FILE, HeadModel
from ambient_gaze.head.landmarks import FEATURE_LANDMARKS
from tools.face_model import points
from tools.face_model.errors import measure_errors, measure_glimpses
from tools.face_model.survey import Sitting, gesture_moves_m, random_gestures, survey
from tools.face_model.tensor import decompose
from tools.face_model.triangulation import triangulate
from tools.heads.anny import HeadMesh

SHAPE_COUNT, ACTION_COUNT = 24, 8
LANDMARK_COUNT = 96
EXPRESSION_COUNT = 200
SKIN_ACTION_COUNT = 5


def build(mesh: HeadMesh, sittings: list[Sitting], seed: int) -> dict[str, Array]:
    """The model's points are the landmarks, then the thesis's ten features."""
    landmarks_m, landmark_moves_m, misses_m = triangulate(sittings)
    neutral_m = np.array([sitting.neutral_m for sitting in sittings])
    mean_landmarks_m, mean_head_m = landmarks_m.mean(0), neutral_m.mean(0)
    numbers = points.choose_landmarks(mean_landmarks_m, misses_m, LANDMARK_COUNT)
    vertices = points.vertices_under(mesh, mean_head_m, mean_landmarks_m[FEATURE_LANDMARKS])
    rest_m = np.concatenate([landmarks_m[:, numbers], neutral_m[:, vertices]], axis=1).mT
    moves_m = np.concatenate([landmark_moves_m[:, numbers], gesture_moves_m(mesh)[:, vertices]], axis=1).mT

    gestures = random_gestures(np.random.default_rng(seed), EXPRESSION_COUNT)
    scales = np.array([sitting.scale for sitting in sittings])[:, None, None, None]
    core_m, shapes, actions = decompose(
        rest_m[:, None] + scales * np.tensordot(gestures, moves_m, 1), SHAPE_COUNT, ACTION_COUNT
    )

    to_actions = np.linalg.lstsq(gestures - gestures.mean(0), actions)[0]
    shown = (np.array([sitting.gestures for sitting in sittings]) - gestures.mean(0)) @ to_actions
    errors = measure_errors(sittings, numbers, FaceModel(core_m[..., :LANDMARK_COUNT]), shapes, shown)
    vertex_moves_m = gesture_moves_m(mesh).mT
    mean_skin_m = mean_head_m.T + np.tensordot(gestures.mean(0), vertex_moves_m, 1)
    skin_moves_m = np.tensordot(actions.T @ gestures / len(gestures), vertex_moves_m, 1)
    arrays = {
        "core_m": core_m.astype(np.float16),
        "landmark_numbers": numbers,
        "forward_m": points.surface_grid(mesh, mean_skin_m.T, mean_skin_m[0]).astype(np.float32),
        "skin_moves_m": points.surface_grid(mesh, mean_skin_m.T, skin_moves_m[:SKIN_ACTION_COUNT]).astype(np.float16),
        **{name: array.astype(np.float32) for name, array in errors.items()},
        "glimpse_whitening": np.eye(SHAPE_COUNT),
    }
    return arrays | {"glimpse_whitening": measure_glimpses(sittings, HeadModel.of_arrays(arrays)).astype(np.float32)}


@click.command(help=__doc__)
@click.option("--people", default=160, show_default=True, help="How many random heads to render.")
@click.option("--seed", default=0, show_default=True)
@click.option("--out", type=Path, default=MODEL_FILE, help="Default: the model in the package.")
def main(people: int, seed: int, out: Path) -> None:
    mesh = HeadMesh.load()
    np.savez_compressed(out, **build(mesh, survey(mesh, people, seed), seed))


if __name__ == "__main__":
    main()
