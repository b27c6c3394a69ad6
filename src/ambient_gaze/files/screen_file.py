"""A screen's geometry as YAML: in a file, or as the text of the `screen/description` topic."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field

from ambient_gaze.errors import InputError
from ambient_gaze.geometry.screen import Screen
from ambient_gaze.settings import Settings
from ambient_gaze.yaml_files import parse_mapping, read_mapping

_Offset = Annotated[float, Field(ge=-10, le=10)]


class _ScreenFields(Settings):
    width_px: int = Field(ge=1, le=65536)
    height_px: int = Field(ge=1, le=65536)
    width_m: float = Field(ge=0.01, le=10)
    height_m: float = Field(ge=0.01, le=10)
    camera_xyz_m: tuple[_Offset, _Offset, _Offset] | None = None
    camera_tilt_deg: float | None = Field(None, ge=-89, le=89)


def read_screen(path: str | Path) -> Screen:
    return _screen(read_mapping(path), path)


def screen_from_text(text: str, source: str = "the screen's description") -> Screen:
    return _screen(parse_mapping(text, source), source)


def screen_to_text(screen: Screen) -> str:
    fields = _ScreenFields.checked(asdict(screen)).model_dump(mode="json", exclude_none=True)
    return yaml.safe_dump(fields, sort_keys=False, default_flow_style=False)


def _screen(values: dict[str, Any], source: str | Path) -> Screen:
    needed = [name for name, field in _ScreenFields.model_fields.items() if field.is_required()]
    if missing := [name for name in needed if name not in values]:
        raise InputError(f"{source} lacks {', '.join(missing)}; a screen needs {', '.join(needed)}")
    try:
        return Screen(**_ScreenFields.checked(values).model_dump())
    except InputError as error:
        raise InputError(f"{source}: {error} (lengths are in metres)") from None
