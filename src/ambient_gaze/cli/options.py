"""Command options made from Settings classes, so that each setting is declared once."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin

import click
from click.core import ParameterSource
from pydantic.fields import FieldInfo

from ambient_gaze.settings import Settings, SettingsT

CommandT = TypeVar("CommandT", bound=Callable[..., Any])

_FILE_SETTINGS = ("camera_info", "screen", "labels", "profile", "regions", "truth")
_MAIN_INPUTS = ("source", "out", "camera_info", "screen", "labels", "stimulus", "truth")
_SHOWN_FIRST = (*_MAIN_INPUTS, "method", "head_method", "profile", "freeze", "regions")
_METAVARS = dict.fromkeys(_FILE_SETTINGS, "FILE") | {"stimulus": "VIDEO", "out": "PATH", "models_dir": "FOLDER"}


def settings_options(*groups: type[Settings], without: Collection[str] = ()) -> Callable[[CommandT], CommandT]:
    """Add `--some-name` for each field `some_name`. The command takes them as keyword arguments."""
    fields = {name: field for group in groups for name, field in group.model_fields.items() if name not in without}
    names = list(dict.fromkeys([*(name for name in _SHOWN_FIRST if name in fields), *fields]))

    def decorate(command: CommandT) -> CommandT:
        for name in reversed(names):
            command = _option(name, fields[name])(command)
        return command

    return decorate


def settings_from(group: type[SettingsT], options: Mapping[str, Any]) -> SettingsT:
    """The group's own share of a command's options, checked."""
    return group.checked({name: value for name, value in options.items() if name in group.model_fields})


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Only the options that the user typed, for laying over a parameter file."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is not ParameterSource.DEFAULT}


def _option(name: str, field: FieldInfo) -> Callable[[CommandT], CommandT]:
    flag, kind, default = name.replace("_", "-"), field.annotation, field.get_default(call_default_factory=True)
    common = {"default": default, "help": field.description, "show_default": bool(default)}
    if kind is bool:
        return click.option(f"--{flag}/--no-{flag}" if default else f"--{flag}", name, is_flag=True, **common)
    if get_origin(kind) is Literal:
        return click.option(f"--{flag}", name, type=click.Choice(get_args(kind)), **common)
    if get_origin(kind) in (list, tuple):
        return click.option(f"--{flag}", name, type=get_args(kind)[0], multiple=True, **common)
    metavar = _METAVARS.get(name, "TOPIC" if name.endswith("_topic") else None)
    return click.option(f"--{flag}", name, type=kind if kind in (int, float) else str, metavar=metavar, **common)
