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
FEATURE_SHAPE_COUNT, FEATURE_ACTION_COUNT = 24, 5
LANDMARK_COUNT = 96
EXPRESSION_COUNT = 200
SKIN_ACTION_COUNT = 5
# A template sticks to what has most contrast near its point, which is this far from the vertex: in depth, across, up.
TEMPLATE_STRAY_M = np.array([[0.003], [0.0015], [0.0015]])


def build(mesh: HeadMesh, sittings: list[Sitting], seed: int) -> dict[str, Array]:
    """The arrays of a `HeadModel`."""
    rng = np.random.default_rng(seed)
    gestures = random_gestures(rng, EXPRESSION_COUNT)
    scales = np.array([sitting.scale for sitting in sittings])[:, None, None, None]

    def tensor_m(rest_m: Array, moves_m: Array) -> Array:
        """Every person making every expression."""
        return rest_m[:, None] + scales * np.tensordot(gestures, moves_m, 1)

    landmarks_m, landmark_moves_m, misses_m = triangulate(sittings)
    numbers = points.choose_landmarks(landmarks_m.mean(0), misses_m, LANDMARK_COUNT)
    faces_m = tensor_m(landmarks_m[:, numbers].mT, landmark_moves_m[:, numbers].mT)
    core_m, shapes, actions = decompose(faces_m, SHAPE_COUNT, ACTION_COUNT)
    to_actions = np.linalg.lstsq(gestures - gestures.mean(0), actions)[0]
    shown = (np.array([sitting.gestures for sitting in sittings]) - gestures.mean(0)) @ to_actions
    errors = measure_errors(sittings, numbers, FaceModel(core_m), shapes, shown)

    neutral_m, moves_m = np.array([sitting.neutral_m.T for sitting in sittings]), gesture_moves_m(mesh).mT
    vertices = points.nearest_skin(mesh, neutral_m.mean(0).T, landmarks_m.mean(0)[FEATURE_LANDMARKS])
    strays_m = TEMPLATE_STRAY_M * rng.standard_normal((len(sittings), 3, len(vertices)))
    features_m = tensor_m(neutral_m[..., vertices] + strays_m - strays_m.mean(0), moves_m[..., vertices])

    skin_m = neutral_m.mean(0) + np.tensordot(gestures.mean(0), moves_m, 1)
    skin_moves_m = np.tensordot(actions.T[:SKIN_ACTION_COUNT] @ gestures / len(gestures), moves_m, 1)
    arrays = {
        "landmark_core_m": core_m.astype(np.float16),
        "landmark_numbers": numbers,
        "feature_core_m": decompose(features_m, FEATURE_SHAPE_COUNT, FEATURE_ACTION_COUNT)[0].astype(np.float32),
        "forward_m": points.surface_grid(mesh, skin_m.T, skin_m[0]).astype(np.float32),
        "skin_moves_m": points.surface_grid(mesh, skin_m.T, skin_moves_m).astype(np.float16),
        **{name: array.astype(np.float32) for name, array in errors.items()},
        "glimpse_whitening": np.eye(SHAPE_COUNT),  # measured next, with the rest of the model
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
