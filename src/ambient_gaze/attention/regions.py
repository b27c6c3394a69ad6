"""Named regions as users write them, and the solids that they are in the optical frame."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from pydantic import Field, PositiveFloat, TypeAdapter, ValidationError, model_validator

from ambient_gaze.arrays import Array
from ambient_gaze.errors import InputError
from ambient_gaze.geometry.pose import Pose
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.limits import MAX_YAML_BYTES, read_text
from ambient_gaze.settings import Settings
from ambient_gaze.yaml_files import not_yaml, within_limits

OPTICAL, SCREEN = "", "screen"  # the two frames that are known without TF
MOST_REGIONS = 1000
Triple = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Solid:
    """A sphere or a box about the origin of `pose`. A rectangle is a box with no depth."""

    pose: Pose
    half_size_m: Array  # (3,)
    is_sphere: bool = False


class Rectangle(Settings):
    shape: Literal["rectangle"] = "rectangle"
    left_px: float
    top_px: float
    width_px: PositiveFloat
    height_px: PositiveFloat
    frame: Literal["screen"] = "screen"

    @model_validator(mode="after")
    def _is_in_pixels(self) -> "Rectangle":
        if max(self.width_px, self.height_px) <= 1:
            raise ValueError("it is no larger than a pixel; give pixels, and not fractions of the screen or metres")
        return self

    def solid(self, screen: Screen | None) -> Solid | None:
        if screen is None:
            return None
        half_px = np.array([self.width_px, self.height_px]) / 2
        centre_m = screen.to_metres(np.array([self.left_px, self.top_px]) + half_px)
        return Solid(Pose(np.eye(3), centre_m), screen.to_metres(half_px))


class Sphere(Settings):
    shape: Literal["sphere"] = "sphere"
    centre_m: Triple = (0.0, 0.0, 0.0)
    radius_m: PositiveFloat
    frame: str = OPTICAL

    def solid(self, screen: Screen | None) -> Solid:
        return Solid(Pose(np.eye(3), np.array(self.centre_m)), np.full(3, self.radius_m), is_sphere=True)


class Box(Settings):
    shape: Literal["box"] = "box"
    centre_m: Triple = (0.0, 0.0, 0.0)
    size_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    rpy_deg: Triple = (0.0, 0.0, 0.0)  # about the frame's fixed x, y and z, as in URDF
    frame: str = OPTICAL

    def solid(self, screen: Screen | None) -> Solid:
        from scipy.spatial.transform import Rotation  # slow to load, and few scenes have boxes

        rotation = Rotation.from_euler("xyz", self.rpy_deg, degrees=True).as_matrix()
        return Solid(Pose(rotation, np.array(self.centre_m)), np.array(self.size_m) / 2)


class Lens(Settings):
    """The camera itself: attending to it is eye contact."""

    shape: Literal["camera"] = "camera"
    radius_m: PositiveFloat = 0.01
    frame: Literal[""] = ""

    def solid(self, screen: Screen | None) -> Solid:
        return Sphere(radius_m=self.radius_m).solid(screen)


Region = Rectangle | Sphere | Box | Lens
Regions = Mapping[str, Region]
_Name = Annotated[str, Field(min_length=1)]
_REGIONS = TypeAdapter(dict[_Name, Annotated[Region, Field(discriminator="shape")]], config={"defer_build": True})


def default_regions(screen: Screen | None) -> Regions:
    if screen is None:
        return {"camera": Lens()}
    whole = Rectangle(left_px=0, top_px=0, width_px=screen.width_px, height_px=screen.height_px)
    return {"camera": Lens(), "screen": whole}


def read_regions(path: Path) -> Regions:
    return parse_regions(read_text(path, MAX_YAML_BYTES), str(path))


def parse_regions(text: str, source: str) -> Regions:
    """Every scalar is read as text first, so that regions may be named `no`, `on` or `007`."""
    try:
        root = yaml.compose(within_limits(text, source), yaml.CBaseLoader)
        if root is None:
            return {}
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{source}: expected names with their shapes, such as `robot: {{shape: camera}}`")
        if len(root.value) > MOST_REGIONS:
            raise InputError(f"{source}: {len(root.value)} regions are more than the limit of {MOST_REGIONS}")
        regions = _REGIONS.validate_python(yaml.BaseLoader("").construct_document(root))
    except (yaml.YAMLError, UnicodeError, RecursionError) as error:
        raise not_yaml(error, source) from None
    except ValidationError as error:
        fault = error.errors()[0]
        name, *place = fault["loc"]
        mend = fault["msg"] if place else "needs a `shape` of rectangle, sphere, box or camera"
        raise InputError(": ".join([source, f"region {name!r}", *map(str, place[1:2]), mend])) from None
    if twice := [name for name, count in Counter(key.value for key, _ in root.value).items() if count > 1]:
        raise InputError(f"{source}: more than one region is named {twice[0]!r}")
    return regions


def format_regions(regions: Regions) -> str:
    plain = {name: region.model_dump(mode="json") for name, region in regions.items()}
    return yaml.dump(plain, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, allow_unicode=True)
