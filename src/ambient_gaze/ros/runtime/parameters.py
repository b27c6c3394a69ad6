"""ROS parameters made from a group of settings."""

from typing import Any, get_args

from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from ambient_gaze.bringup.settings import share_of
from ambient_gaze.errors import InputError
from ambient_gaze.settings import SettingsT

_OF_RCLPY = ("use_sim_time", "start_type_description_service")


def declare_settings(node: Node, settings_class: type[SettingsT]) -> SettingsT:
    """Check the values that the node was given, and declare each setting as a described, read-only parameter."""
    fields = settings_class.model_fields
    given = _take_overrides(node)
    if "network" in given:
        raise InputError("network is chosen before ROS starts: put `--network subnet` in front of --ros-args")
    if foreign := given.keys() - fields.keys():
        from ambient_gaze.bringup.catalogue import SETTING_NAMES  # a file for all nodes names the others' settings too

        for name in sorted(foreign - SETTING_NAMES):
            node.get_logger().warning(f"ignoring {name!r}: no node has such a parameter")
    settings = share_of(settings_class, given)
    declarations: list[Any] = [
        (name, value, _descriptor(fields[name], value)) for name, value in settings.model_dump().items()
    ]
    node.declare_parameters("", declarations, ignore_override=True)
    return settings


def limits(field: FieldInfo) -> tuple[float, float] | None:
    """The range of a number."""
    low = [getattr(rule, name) for rule in field.metadata for name in ("ge", "gt") if hasattr(rule, name)]
    high = [getattr(rule, name) for rule in field.metadata for name in ("le", "lt") if hasattr(rule, name)]
    return (low[0], high[0]) if low and high else None


def _take_overrides(node: Node) -> dict[str, Any]:
    """rclpy shows the values that a node was given only by declaring them all, which is undone here."""
    declared: dict[str, Any] = node.get_parameters_by_prefix("")
    given = {name: parameter.value for name, parameter in declared.items() if name not in _OF_RCLPY}
    for name in given:
        node.undeclare_parameter(name)
    return given


def _descriptor(field: FieldInfo, value: Any) -> ParameterDescriptor:
    descriptor, span = ParameterDescriptor(description=field.description, read_only=True), limits(field)
    if span and isinstance(value, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(span[0]), to_value=float(span[1]))]
    elif span:
        descriptor.integer_range = [IntegerRange(from_value=span[0], to_value=span[1])]
    elif choices := get_args(field.annotation):
        descriptor.additional_constraints = "one of " + ", ".join(map(str, choices))
    return descriptor
