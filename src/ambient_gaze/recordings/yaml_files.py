"""YAML files of named values."""

from pathlib import Path
from typing import Any

import yaml

from ambient_gaze.errors import InputError
from ambient_gaze.recordings.limits import MAX_YAML_BYTES, read_text


class _Loader(yaml.SafeLoader):
    """Also reads the `!!opencv-matrix` entries of OpenCV's calibration files."""


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_yaml_map)  # type: ignore[type-var]


def not_yaml(error: Exception, source: str | Path) -> InputError:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
    return InputError(f"{source}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}")


def parse_mapping(text: str, source: str | Path) -> dict[str, Any]:
    try:
        values = yaml.load(text.replace("%YAML:1.0", "", 1), _Loader)  # OpenCV's first line is not valid YAML
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise not_yaml(error, source) from None
    if not isinstance(values, dict):
        raise InputError(f"{source} should hold lines of the form `name: value`")
    return {str(name): value for name, value in values.items()}


def read_mapping(path: str | Path) -> dict[str, Any]:
    return parse_mapping(read_text(path, MAX_YAML_BYTES), path)
