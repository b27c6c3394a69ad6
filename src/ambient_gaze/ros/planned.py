"""The nodes of a plan, in one process."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from ambient_gaze.bringup.plan import Plan
from ambient_gaze.ros.runtime.base import StageNode
from ambient_gaze.ros.runtime.group import NodeGroup


def node_class(name: str) -> type[StageNode]:
    return getattr(import_module(f"ambient_gaze.ros.nodes.{name}"), name.title().replace("_", "") + "Node")


@contextmanager
def planned_group(plan: Plan) -> Iterator[NodeGroup]:
    """A group that holds the plan's nodes, not yet started."""
    remappings = [part for old, new in plan.remappings.items() for part in ("-r", f"{old}:={new}")]
    with NodeGroup(plan.system.network, plan.system.namespace.rstrip("/"), ["--ros-args", *remappings]) as group:
        for name, parameters in plan.nodes.items():
            if not group.stopped.is_set():
                group.add(node_class(name), **parameters)
        yield group
