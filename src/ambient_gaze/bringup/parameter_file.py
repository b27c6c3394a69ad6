"""A ROS parameter file as one flat set of values, since each setting has one name in all the nodes."""

from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from fnmatch import fnmatch
from typing import Any

from ambient_gaze.bringup.catalogue import NODES
from ambient_gaze.errors import InputError
from ambient_gaze.yaml_files import read_mapping


def read_parameters(path: str, namespace: str | None, known: Collection[str]) -> dict[str, Any]:
    """The values for our nodes in this namespace, or in the one that the file names. Plain `name: value` serves too."""
    content = read_mapping(path)
    sections = list(_sections(content, "")) or [("/**", content)]
    if namespace is None:
        namespace = str(dict(sections).get("/**", {}).get("namespace") or "")
    full_names = [f"/{namespace.strip('/')}/{node}".replace("//", "/") for node in NODES]
    values: dict[str, Any] = {}
    for pattern, section in sections:
        if any(fnmatch(name, pattern.replace("/**/", "*/")) for name in full_names):
            values.update({str(name): value for name, value in section.items() if value is not None})
        elif pattern.rpartition("/")[2] in NODES and pattern.count("/") == 1:
            raise InputError(f"{path}: section {pattern} misses namespace {namespace!r}; name it /**{pattern}")
    for name in values.keys() - set(known):
        guess = "".join(f"; did you mean {each}?" for each in get_close_matches(name, known, 1))
        raise InputError(f"{path}: there is no setting named {name!r}{guess}")
    return values


def _sections(tree: Mapping[str, Any], above: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for key, branch in tree.items():
        if key == "ros__parameters":
            yield above or "/**", branch if isinstance(branch, Mapping) else {}
        elif isinstance(branch, Mapping):
            yield from _sections(branch, f"{above}/{str(key).strip('/')}")
