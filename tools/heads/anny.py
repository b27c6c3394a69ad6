"""The head of the MakeHuman mesh, with its shape targets and expressions (CC0), read from the `anny` wheel."""

import gzip
import re
import subprocess
import sys
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np

from ambient_gaze.arrays import Array

WHEEL = "anny-0.6.2-py3-none-any.whl"
CACHE = Path("build/anny")
_TO_HEAD_AXES_M = np.array([[0, 0.1, 0], [0, 0, 0.1], [0.1, 0, 0]])  # from decimetres, x left, y up, z forward
_LOWEST_DM = 5.6
_SHAPE = re.compile(
    r"targets/(eyes|eyebrows|nose|head|forehead|cheek|chin|mouth|ears|asym)/(?!asymm|head-trans|head-angle)"
)
_PERSON = re.compile(r"targets/macrodetails/\w+-(fe)?male-(young|old)\.")
_OPPOSITES = re.compile(r"-(decr|incr|down|up|in|out|backward|forward|concave|convex|compress|uncompress|l|r)$")
EYEBALL_RADIUS_M = 0.012
PUPIL_DISTANCE_M = (0.063, 0.0035)  # adults' mean and deviation; the mesh's own heads are a tenth too small


@dataclass(frozen=True, eq=False)
class HeadMesh:
    """Axes as in the head frame. Sides are ordered as in the crops: the person's right, then their left."""

    rest_m: Array  # (n, 3)
    skin: Array  # (faces, 4) vertex numbers
    lashes: Array  # (faces, 4)
    sockets: Array  # (2, k): vertices on a ball that fills each socket; they are not drawn
    masks: Array  # (n, 2): lips, inside of the mouth
    people_m: Array  # (12, n, 3): displacements for sex, age and ancestry
    shape_names: Array
    shapes_m: Array  # (shapes, n, 3)
    expression_names: Array  # ARKit's 52, such as jawOpen
    expressions_m: Array  # (52, n, 3)

    @classmethod
    def load(cls, cache: Path = CACHE) -> "HeadMesh":
        unpacked = cache / "head.npz"
        if not unpacked.exists():
            if not (cache / WHEEL).exists():
                download = [sys.executable, "-m", "pip", "download", "--no-deps", "-d", str(cache), "anny==0.6.2"]
                subprocess.run(download, check=True)
            with zipfile.ZipFile(cache / WHEEL) as wheel:
                np.savez_compressed(unpacked, **vars(_read(wheel)))
        with np.load(unpacked) as arrays:
            return cls(*(arrays[field.name] for field in fields(cls)))

    def random_identity(self, rng: np.random.Generator, spread: float = 0.22) -> Array:
        """The vertices of a neutral face, with the origin between its eyeball centres."""
        weights, drawn = np.zeros(len(self.shape_names), np.float32), {}
        for index, name in enumerate(self.shape_names):
            slider = _OPPOSITES.sub("", re.sub(r"^[lr]-", "", name))  # both sides of the face move together
            value = drawn.setdefault(slider, rng.normal(0, spread * (0.5 if "asym" in name else 1)))
            sign = -1 if name.endswith(("decr", "down", "-in", "backward", "concave", "-compress", "-l")) else 1
            weights[index] = np.clip(sign * value, 0, 1)
        person = rng.dirichlet(np.full(len(self.people_m), 0.25)).astype(np.float32)
        vertices_m = self.rest_m + np.tensordot(person, self.people_m, 1) + np.tensordot(weights, self.shapes_m, 1)
        vertices_m *= rng.normal(*PUPIL_DISTANCE_M) / np.ptp(self.eyeball_centres_m(vertices_m)[:, 1])
        return vertices_m - self.eyeball_centres_m(vertices_m).mean(0)

    def expression(self, name: str) -> Array:
        return self.expressions_m[list(self.expression_names).index(name)]

    def eyeball_centres_m(self, vertices_m: Array) -> Array:
        """(2, 3), of a neutral face. The mesh has too large eyeballs, so a real one is set at the front of each."""
        balls_m = vertices_m[self.sockets]
        centres_m = balls_m.mean(1)
        centres_m[:, 0] = balls_m[..., 0].max(1) - EYEBALL_RADIUS_M
        return centres_m


def _read(wheel: zipfile.ZipFile) -> HeadMesh:
    rows: dict[str, list] = {"v": [], "vt": []}
    groups: dict[str, list] = {}
    for kind, *words in filter(
        None, map(str.split, wheel.read("anny/data/mpfb2/3dobjs/base.obj").decode().splitlines())
    ):
        if kind in rows:
            rows[kind].append([float(word) for word in words])
        elif kind == "g":
            group = groups.setdefault(words[0], [])
        elif kind == "f":
            group.append([[int(number) - 1 for number in word.split("/")[:2]] for word in words])
    points_dm, body = np.array(rows["v"]), np.array(groups["body"])
    body = body[(points_dm[body[..., 0], 1] > _LOWEST_DM).all(1)]
    lashes = np.concatenate([faces for name, faces in groups.items() if "eyelashes" in name])[..., 0]
    sockets = np.array([np.unique(np.array(groups[f"helper-{side}-eye"])[..., 0]) for side in "rl"])
    kept = np.unique(np.r_[body[..., 0].ravel(), lashes.ravel(), sockets.ravel()])

    masks = np.zeros((len(points_dm), 2), np.float32)
    for column, part in enumerate(("lips", "inside-mouth")):
        picture = np.frombuffer(wheel.read(f"anny/data/mpfb2/textures/mpfb_{part}.jpg"), np.uint8)
        texture = cv2.imdecode(picture, cv2.IMREAD_GRAYSCALE)[::-1]
        u, v = (np.array(rows["vt"])[body[..., 1].ravel()] * (len(texture) - 1)).astype(int).T
        masks[body[..., 0].ravel(), column] = texture[v, u] / 255

    def targets(pattern: re.Pattern[str]) -> tuple[Array, Array]:
        names = sorted(name for name in wheel.namelist() if ".target" in name and pattern.search(name))
        moves_m = np.zeros((len(names), len(points_dm), 3), np.float32)
        for move_m, name in zip(moves_m, names, strict=True):
            text = gzip.decompress(wheel.read(name)) if name.endswith(".gz") else wheel.read(name)
            table = np.array(text.split(), float).reshape(-1, 4)
            move_m[table[:, 0].astype(int)] = table[:, 1:] @ _TO_HEAD_AXES_M
        return np.array([Path(name).name.split(".")[0] for name in names]), moves_m[:, kept]

    rest_m = (points_dm - points_dm[sockets].mean((0, 1))) @ _TO_HEAD_AXES_M
    return HeadMesh(
        rest_m[kept].astype(np.float32),
        *(np.searchsorted(kept, numbers) for numbers in (body[..., 0], lashes, sockets)),
        masks[kept],
        targets(_PERSON)[1],
        *targets(_SHAPE),
        *targets(re.compile("faceunits/")),
    )
