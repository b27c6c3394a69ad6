"""Draws heads with OpenGL through EGL, which needs no display."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import moderngl
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ambient_gaze.arrays import Array
from ambient_gaze.geometry.camera import Camera
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose, unit
from tools.heads.anny import HeadMesh
from tools.heads.looks import Uniforms

_SHADOW_PX, _SHADOW_REACH_MM = 256, 130.0
_STRAIGHT_AHEAD = np.array([[1.0, 0, 0], [1.0, 0, 0]])
_DEPTH_ONLY = "#version 330\nvoid main() {}"


@dataclass(frozen=True, eq=False)
class Shot:
    vertices_m: Array  # (n, 3) in the head frame, expression included
    pose: Pose
    camera: Camera  # a pinhole of the renderer's size
    light: Uniforms
    eye_axes: Array | None = None  # (2, 3) in the head frame; None: straight ahead
    pupil: float = 0.35  # of the iris's radius


class Renderer:
    """Draws all the shots of one person at once, as tiles of one picture, since reading back is slow."""

    def __init__(self, mesh: HeadMesh, width_px: int, height_px: int, most_shots: int = 36) -> None:
        self._mesh, self._size = mesh, (width_px, height_px)
        self._side = side = math.ceil(math.sqrt(most_shots))  # in tiles
        self._gl = gl = moderngl.create_standalone_context(backend="egl")
        vertex, fragment = ((Path(__file__).parent / f"head.{end}").read_text() for end in ("vert", "frag"))
        self._colour, self._depth = gl.program(vertex, fragment), gl.program(vertex, _DEPTH_ONLY)
        self._picture = gl.simple_framebuffer((width_px * side, height_px * side))
        shadows = gl.depth_texture((_SHADOW_PX * side,) * 2)
        self._shadow_map = gl.framebuffer(depth_attachment=shadows)
        white_noise = np.random.default_rng(0).random((256, 256), np.float32)
        smooth_noise = cv2.resize(white_noise, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
        self._textures = gl.texture((1024, 1024), 1, smooth_noise.tobytes(), dtype="f4"), shadows
        self._colour["shadows"] = 1
        count = len(mesh.rest_m)
        corners = mesh.skin.ravel(), np.repeat(np.arange(len(mesh.skin)), 4)
        self._faces_of = sparse.csr_array((np.ones(mesh.skin.size, np.float32), corners), (count, len(mesh.skin)))
        self._find_parts()
        self._fixed = gl.buffer(np.c_[mesh.rest_m * 1100, self._parts, self._margin_mm].astype("f4").tobytes())
        skin, everything = (
            gl.buffer(quads[:, [0, 1, 2, 0, 2, 3]].astype("i4").tobytes())
            for quads in (mesh.skin, np.r_[mesh.skin, mesh.lashes])
        )
        fixed = (self._fixed, "3f 4f 1f", "in_rest", "in_part", "in_margin")
        self._tiles = [
            (
                moving,
                gl.vertex_array(self._depth, [(moving, "3f 12x", "in_position")], skin),
                gl.vertex_array(self._colour, [(moving, "3f 3f", "in_position", "in_normal"), fixed], everything),
            )
            for moving in (gl.buffer(reserve=count * 24, dynamic=True) for _ in range(most_shots))
        ]
        gl.enable(moderngl.DEPTH_TEST)

    def draw(self, neutral_m: Array, look: Uniforms, shots: Sequence[Shot]) -> list[Array]:
        """BGR pictures of the person whose face at rest is `neutral_m`, on plain grey."""
        corners = [np.array(divmod(index, self._side)[::-1]) for index in range(len(shots))]
        lights = [self._turned(shot) for shot in shots]
        self._shadow_map.use()
        self._shadow_map.clear(depth=1.0)
        for shot, light, corner, (moving, depth, _) in zip(shots, lights, corners, self._tiles, strict=False):
            moving.write(np.hstack([shot.vertices_m * 1000, self._normals(shot.vertices_m)], dtype="f4").tobytes())
            self._shadow_map.viewport = (*(corner * _SHADOW_PX).tolist(), _SHADOW_PX, _SHADOW_PX)
            _set(self._depth, {"to_clip": _light_view(light["key"]).T})
            depth.render()
        self._picture.use()
        self._picture.clear(0.4, 0.4, 0.4)
        for location, texture in enumerate(self._textures):
            texture.use(location)
        centres_m = self._mesh.eyeball_centres_m(neutral_m)
        _set(self._colour, look | {"centres": centres_m * 1000})
        for shot, light, corner, (_, _, colour) in zip(shots, lights, corners, self._tiles, strict=False):
            self._picture.viewport = (*(corner * self._size).tolist(), *self._size)
            to_tile = np.diag([0.5 / self._side, 0.5 / self._side, 0.5, 1])
            to_tile[:3, 3] = *(corner + 0.5) / self._side, 0.5
            view = {
                "to_clip": _camera_view(shot.camera, shot.pose).T,
                "to_shadow": (to_tile @ _light_view(light["key"])).T,
                "camera": shot.pose.inverse().position_m * 1000,
                "axes": _STRAIGHT_AHEAD if shot.eye_axes is None else shot.eye_axes,
                "upper_lids": self._upper_lid_curves(shot.vertices_m, centres_m),
                "pupil": shot.pupil,
            }
            _set(self._colour, light | view)
            colour.render()
        (width, height), used = self._size, (np.max(corners, 0) + 1) * self._size
        pixels = np.frombuffer(self._picture.read(tuple(used.tolist()), 4), np.uint8).reshape(used[1], used[0], 4)
        tiles = (pixels[y * height : (y + 1) * height, x * width : (x + 1) * width] for x, y in corners)
        return [cv2.cvtColor(tile, cv2.COLOR_RGBA2BGR) for tile in tiles]

    def _find_parts(self) -> None:
        """The sockets' insides, the lids' edges and the lashes, from the mesh at rest."""
        mesh = self._mesh
        radial_m = mesh.rest_m - mesh.rest_m[mesh.sockets].mean(1)[(mesh.rest_m[:, 1] > 0).astype(int)]
        inward = -(self._normals(mesh.rest_m) * unit(radial_m)).sum(1)
        inside = (np.linalg.norm(radial_m, axis=1) < 0.0175) & (inward > 0.3)
        across = mesh.skin[inside[mesh.skin].any(1)]
        edge = np.unique(across[~inside[across]])
        self._margin_mm = KDTree(mesh.rest_m[edge]).query(mesh.rest_m)[0] * 1000
        lash = np.isin(np.arange(len(inside)), mesh.lashes)
        self.along_lash_mm = lash * (self._margin_mm + 0.01)
        self._parts = np.c_[mesh.masks, inside, self.along_lash_mm]
        sides = mesh.rest_m[edge, 1] < 0, mesh.rest_m[edge, 1] > 0
        self.upper_lids = np.array([edge[side & (mesh.rest_m[edge, 2] > -0.0005)] for side in sides])
        self.lower_lids = np.array([edge[side & (mesh.rest_m[edge, 2] < -0.002)] for side in sides])

    def _normals(self, vertices_m: Array) -> Array:
        a, b, c, d = (vertices_m.take(corner, 0) for corner in self._mesh.skin.T)
        return unit(self._faces_of @ np.cross(c - a, d - b) + 1e-12)

    def _upper_lid_curves(self, vertices_m: Array, centres_m: Array) -> Array:
        edges_mm = vertices_m[self.upper_lids] * 1000
        powers = (edges_mm[..., 1:2] - centres_m[:, None, 1:2] * 1000) ** np.arange(3, -1, -1)
        return np.linalg.solve(powers.mT @ powers, powers.mT @ edges_mm[..., 2:])

    @staticmethod
    def _turned(shot: Shot) -> Uniforms:
        """Lights belong to the room, so they move in the head frame as the head turns."""
        turn = shot.pose.rotation.T @ FACING_CAMERA
        return shot.light | {name: turn @ shot.light[name] for name in ("key", "fill")}


def _set(program: moderngl.Program, uniforms: Uniforms) -> None:
    for name, value in uniforms.items():
        program[name].write(np.asarray(value, "f4").tobytes())


def _camera_view(camera: Camera, pose: Pose) -> Array:
    (fx, _, cx), (_, fy, cy), _ = camera.matrix
    width, height, depth_mm = camera.width_px, camera.height_px, pose.position_m[2] * 1000
    near, far = max(depth_mm - 300, 20), depth_mm + 400
    projection = [
        [2 * fx / width, 0, (2 * cx + 1) / width - 1, 0],
        [0, 2 * fy / height, (2 * cy + 1) / height - 1, 0],
        [0, 0, (far + near) / (far - near), -2 * far * near / (far - near)],
        [0, 0, 1, 0],
    ]
    return np.array(projection) @ np.vstack([np.c_[pose.rotation, pose.position_m * 1000], [0, 0, 0, 1]])


def _light_view(direction: Array) -> Array:
    x, y, z = direction
    side = unit(np.array([-y, x + 1e-6, 0]))
    view = np.eye(4)
    view[:3, :3] = np.array([side, [-z * side[1], z * side[0], x * side[1] - y * side[0]], -direction / 2])
    view[:3] /= _SHADOW_REACH_MM
    return view
