"""Writes docs/reference.md from the nodes' own declarations: `make reference`."""

import inspect
from pathlib import Path
from typing import get_args

from rclpy.qos import DurabilityPolicy

from ambient_gaze.bringup.catalogue import NODES
from ambient_gaze.bringup.plan import LiveSettings
from ambient_gaze.ros.planned import node_class
from ambient_gaze.ros.runtime.parameters import limits

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
INTRODUCTION = """\
# Reference: nodes, topics and parameters

`make reference` writes this page from the code. [Running the nodes](running.md) shows how they are used.

A setting has one name everywhere: `head_method` is a node's parameter, a launch argument, a key in a parameter file
and the option `--head-method`. Parameters are read at the start and are read-only after it.

Topics and services are relative, so they can be remapped and namespaced. All are offered reliably, which suits
best-effort subscribers too. What comes from a camera frame carries that frame's stamp, and nothing is published for a
frame with no estimate. A `JointState` holds named numbers in `name` and `position`.

| frame | origin and axes |
|---|---|
| optical | the `frame_id` of the camera's images: x right, y down, z ahead |
| head | between the eyeball centres: x out of the face, z toward the scalp (REP-155) |
| `screen` | the picture's top left, in metres: x right, y down, z into the screen |
| `screen_pixels` | the same, in pixels |
"""


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def names(items):
    return ", ".join(f"`{item}`" for item in items)


def setting_row(name, field):
    default = '""' if field.default == "" else str(field.default).lower() if field.annotation is bool else field.default
    span = limits(field)
    allowed = f"{span[0]:g} to {span[1]:g}" if span else names(get_args(field.annotation))
    return [f"`{name}`", f"`{default}`", allowed, field.description]


def settings_table(group):
    rows = [setting_row(name, field) for name, field in sorted(group.model_fields.items())]
    return table(["parameter", "default", "values", "meaning"], rows)


def topic_row(topic):
    kind = f"{topic.type.__module__.partition('.')[0]}/{topic.type.__name__}"
    latched = ", latched" if topic.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL else ""
    return [f"`{topic.name}`", f"`{kind}`{latched}", topic.meaning]


def node_section(node):
    lines = [
        f"- {verb}: {names(topic.name for topic in topics)}"
        for verb, topics in (("Subscribes to", node.inputs), ("Publishes", node.outputs))
        if topics
    ]
    lines += [f"- Service `{name}` (`std_srvs/Trigger`): {meaning}" for name, meaning in node.triggers.items()]
    return (
        f"### {node.name}\n\n{inspect.getdoc(node)}\n\n"
        + "\n".join(lines)
        + f"\n\n{settings_table(node.settings_class)}"
    )


def page():
    nodes = [node_class(name) for name in NODES]
    topics = {topic.name: topic for node in nodes for topic in (*node.inputs, *node.outputs)}
    parts = [
        INTRODUCTION,
        "## Topics\n",
        table(["topic", "type", "meaning"], [topic_row(topics[name]) for name in sorted(topics)]),
        "## Launch arguments\n",
        "`gaze.launch.py` and `ambient-gaze run` take the parameters of their nodes, and these.\n",
        settings_table(LiveSettings).replace("parameter |", "argument |", 1),
        "## Nodes\n\nEach is an executable of its name, and reports on `/diagnostics` once a second.\n",
        *map(node_section, nodes),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
