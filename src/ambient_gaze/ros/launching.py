"""What the launch files share: an argument for every setting, and a process for every node of a plan."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args

from launch.actions import DeclareLaunchArgument, EmitEvent, LogInfo, OpaqueFunction
from launch.events.process import ShutdownProcess
from launch_ros.actions import Node
from pydantic.fields import FieldInfo

from ambient_gaze.bringup.catalogue import NODES
from ambient_gaze.bringup.environment import MISCONFIGURED
from ambient_gaze.bringup.plan import Plan, fields_of
from ambient_gaze.settings import Settings
from launch import LaunchContext, LaunchDescription

Planner = Callable[[dict[str, str], Sequence[str]], Plan]
_ENDS_THE_SESSION = ("camera", "player", "viewer", "calibrator", "recorder")  # by exiting of its own accord
_RESTART_DELAY_S = 0.5
_SAVE_PERIOD_S = 1.0  # a restarted node finds what was learned in the profile


def describe(planner: Planner, groups: Sequence[type[Settings]], extra_nodes: Sequence[str] = ()) -> LaunchDescription:
    """An argument that is left empty takes its value from `params_file`, or else its default."""
    fields = fields_of([*groups, NODES["tf_broadcaster"], *(NODES[name] for name in extra_nodes)])

    def start(context: LaunchContext) -> list[Any]:
        given = {name: value for name in fields if (value := context.launch_configurations[name])}
        has_tf = find_spec("tf2_ros") is not None
        plan = planner(given, [*extra_nodes, *["tf_broadcaster"] * has_tf])
        notes = [] if has_tf else [LogInfo(msg="tf2_ros is not installed, so nothing is published to TF")]
        _make_restartable(plan, "save_period_s" in given)
        return [*notes, *_misspelt(context, fields), *_processes(plan)]

    arguments = [DeclareLaunchArgument(name, default_value="", description=_help(fields[name])) for name in fields]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _help(field: FieldInfo) -> str:
    choices = f" One of: {', '.join(map(str, get_args(field.annotation)))}." if get_args(field.annotation) else ""
    return f"{field.description}{choices}" + ("" if field.default == "" else f" If not given: {field.default}.")


def _misspelt(context: LaunchContext, fields: dict[str, FieldInfo]) -> list[LogInfo]:
    """Only a note, because the argument may belong to a launch file that includes this one."""
    unknown = {argument.partition(":=")[0] for argument in context.argv} - fields.keys()
    guesses = ((name, guess) for name in sorted(unknown) for guess in get_close_matches(name, fields, 1))
    return [LogInfo(msg=f"ambient_gaze has no argument {name!r}; did you mean {guess}?") for name, guess in guesses]


def _make_restartable(plan: Plan, period_given: bool) -> None:
    """With no profile named, one that lasts as long as the launch keeps what is learned across a restart."""
    estimator = plan.nodes.get("gaze_estimator")
    if estimator is None or (estimator["freeze"] and not estimator["profile"]):
        return
    if not period_given and estimator["save_period_s"] == NODES["gaze_estimator"].model_fields["save_period_s"].default:
        estimator["save_period_s"] = _SAVE_PERIOD_S
    if not estimator["profile"]:
        folder = tempfile.mkdtemp(prefix="ambient_gaze_")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for parameters in plan.nodes.values():
            if "profile" in parameters:
                parameters["profile"] = str(Path(folder, "until_this_launch_ends.npz"))


def _processes(plan: Plan) -> list[Node]:
    def on_exit(name: str, event: Any, context: LaunchContext) -> list[Any]:
        """Ends our own nodes only, since a robot's launch file may have included ours."""
        failed = event.returncode == MISCONFIGURED
        if context.is_shutdown or not (failed or (event.returncode == 0 and name in _ENDS_THE_SESSION)):
            return []
        reason = f"{name} cannot go on, for the reason that it gives above" if failed else f"{name} has finished"
        ending = ShutdownProcess(process_matcher=lambda action: action in processes)
        return [LogInfo(msg=f"ending ambient_gaze: {reason}"), EmitEvent(event=ending)]

    processes = [_process(name, plan, partial(on_exit, name)) for name in plan.nodes]
    return processes


def _process(name: str, plan: Plan, on_exit: Callable[..., list[Any]]) -> Node:
    return Node(
        package="ambient_gaze",
        executable=name,
        name=name,
        namespace=plan.system.namespace.rstrip("/") or None,
        arguments=["--network", plan.system.network],
        parameters=[plan.nodes[name]],
        remappings=list(plan.remappings.items()),
        output="screen",
        respawn=True,
        respawn_delay=_RESTART_DELAY_S,
        on_exit=on_exit,
    )
