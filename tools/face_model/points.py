"""Which landmarks and which vertices of the mesh the model holds."""

import numpy as np
from scipy.interpolate import griddata
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from ambient_gaze.arrays import Array
from ambient_gaze.head.landmarks import FEATURE_LANDMARKS
from ambient_gaze.head.surface import ACROSS_M, UP_M
from tools.heads.anny import HeadMesh

_SMOOTHING_CELLS = 2.0


def spread_out(points_m: Array, count: int, first: Array, merits: Array) -> Array:
    """Farthest-point sampling, denser where the merit is higher."""
    chosen = list(first)
    while len(chosen) < count:
        chosen.append(int(np.argmax(KDTree(points_m[chosen]).query(points_m)[0] * merits)))
    return np.array(chosen)


def choose_landmarks(mean_m: Array, misses_m: Array, count: int) -> Array:
    return spread_out(mean_m, count, FEATURE_LANDMARKS, misses_m**-1.5)


def nearest_skin(mesh: HeadMesh, vertices_m: Array, points_m: Array) -> Array:
    skin = np.unique(mesh.skin)
    return skin[KDTree(vertices_m[skin]).query(points_m)[1]]


def surface_grid(mesh: HeadMesh, vertices_m: Array, values: Array) -> Array:
    """Values (..., vertices) at the cells of the tracker's surface, (..., rows, columns), smoothed."""
    skin = np.unique(mesh.skin)
    skin = skin[vertices_m[skin, 0] > -0.03]
    near = KDTree(vertices_m[skin, 1:]).query_ball_point(vertices_m[skin, 1:], 0.004)
    front = skin[vertices_m[skin, 0] > np.array([vertices_m[skin[others], 0].max() for others in near]) - 0.005]
    known = np.moveaxis(values[..., front], -1, 0)
    grid = griddata(vertices_m[front, 1:], known, (ACROSS_M, UP_M))
    grid = np.where(np.isnan(grid), griddata(vertices_m[front, 1:], known, (ACROSS_M, UP_M), "nearest"), grid)
    return np.moveaxis(gaussian_filter(grid, _SMOOTHING_CELLS, axes=(0, 1)), (0, 1), (-2, -1))
