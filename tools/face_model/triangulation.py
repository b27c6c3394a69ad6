"""Where on each head the landmark network's points lie, from pictures whose true poses are known."""

import numpy as np

from ambient_gaze.arrays import Array
from tools.face_model.survey import Sitting

_GESTURE_RIDGE = 3.0  # in pictures' worth of evidence that a gesture moves nothing
_ROUNDS = 4


def triangulate(sittings: list[Sitting]) -> tuple[Array, Array, Array]:
    """Landmarks at rest (people, 468, 3), each gesture's move of them (gestures, 468, 3), and their misses (468,).

    These are the points as the network perceives them, so a gesture's move includes what it wrongly drags along.
    """
    rays = np.array([[c.normalise(m.points_px) for c, m in zip(s.cameras, s.landmarks, strict=True)] for s in sittings])
    rotations = np.array([[pose.rotation for pose in sitting.poses] for sitting in sittings])[:, :, None]
    positions_m = np.array([[pose.position_m for pose in sitting.poses] for sitting in sittings])[:, :, None]
    gestures = np.array([sitting.gestures * sitting.scale for sitting in sittings])
    # A point x lies on its ray where rows @ x = targets.
    rows = rotations[..., :2, :] - rays[..., None] * rotations[..., 2:, :]
    targets_m = rays * positions_m[..., 2:] - positions_m[..., :2]
    squares, pulls_m = rows.mT @ rows, np.einsum("pskij,pski->pskj", rows, targets_m)

    count, landmarks = gestures.shape[2], rays.shape[2]
    weights, moves_m = np.ones(rays.shape[:2]), np.zeros((count, landmarks, 3))
    for _ in range(_ROUNDS):
        moved_m = np.tensordot(gestures, moves_m, 1)
        left_m = np.einsum("ps,pskj->pkj", weights, pulls_m - np.einsum("pskij,pskj->pski", squares, moved_m))
        rest_m = np.linalg.solve(np.einsum("ps,pskij->pkij", weights, squares), left_m[..., None])[..., 0]

        misses_m = np.linalg.norm(np.einsum("pskij,pskj->pski", rows, rest_m[:, None] + moved_m) - targets_m, axis=3)
        weights = 1 / (1 + (misses_m.mean(2) / (2 * np.median(misses_m))) ** 4)  # the network fails on some pictures

        weighted = weights[..., None] * gestures
        pairs = weighted[..., None] * gestures[:, :, None]
        system = (
            np.tensordot(pairs, squares, ((0, 1), (0, 1))).transpose(2, 0, 3, 1, 4).reshape(landmarks, -1, 3 * count)
        )
        left_m = pulls_m - np.einsum("pskij,pkj->pski", squares, rest_m)
        left_m = np.tensordot(weighted, left_m, ((0, 1), (0, 1))).transpose(1, 0, 2).reshape(landmarks, -1, 1)
        solved_m = np.linalg.solve(system + _GESTURE_RIDGE * np.eye(3 * count), left_m)
        moves_m = solved_m.reshape(landmarks, count, 3).transpose(1, 0, 2)
    return rest_m, moves_m, np.median(misses_m, (0, 1))
