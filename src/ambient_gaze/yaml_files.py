"""YAML files of named values."""

from pathlib import Path
from typing import Any

import yaml

from ambient_gaze.errors import InputError
from ambient_gaze.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES, LimitError, read_text


class _Loader(yaml.CSafeLoader):
    """Also reads the `!!opencv-matrix` entries of OpenCV's calibration files."""


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _Loader.construct_yaml_map)  # type: ignore[type-var]


def not_yaml(error: Exception, source: str | Path) -> InputError:
    mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
    return InputError(f"{source}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {problem}")


def within_limits(text: str, source: str | Path) -> str:
    """The text, unless it is too large to build quickly. An alias counts as all that it stands for."""
    if len(text) > MAX_YAML_BYTES:
        raise LimitError(f"{source} is over the limit of {MAX_YAML_BYTES >> 20} MiB for YAML")
    values = 0
    sizes: dict[str | None, int] = {}  # by anchor
    opened: list[tuple[str | None, int]] = []  # each open list or mapping's anchor, and the values before it
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        values += (
            sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else isinstance(event, yaml.NodeEvent)
        )
        if values > MAX_YAML_VALUES or len(opened) > MAX_YAML_DEPTH:
            raise LimitError(f"{source} is over the limit of {MAX_YAML_VALUES:,} values or {MAX_YAML_DEPTH} levels")
    return text


def parse_mapping(text: str, source: str | Path) -> dict[str, Any]:
    try:
        text = text.replace("%YAML:1.0", "", 1)  # OpenCV's first line is not valid YAML
        values = yaml.load(within_limits(text, source), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise not_yaml(error, source) from None
    if not isinstance(values, dict):
        raise InputError(f"{source} should hold lines of the form `name: value`")
    return {str(name): value for name, value in values.items()}


def read_mapping(path: str | Path) -> dict[str, Any]:
    return parse_mapping(read_text(path, MAX_YAML_BYTES), path)
