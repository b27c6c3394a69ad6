"""Which nodes to start, and with what: the same for the commands and the launch files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from posixpath import dirname, join
from typing import Any

from pydantic import Field
from pydantic.fields import FieldInfo

from ambient_gaze.bringup.catalogue import NODES, SETTING_NAMES
from ambient_gaze.bringup.environment import NetworkSettings
from ambient_gaze.bringup.parameter_file import read_parameters
from ambient_gaze.bringup.settings import is_device, share_of
from ambient_gaze.errors import InputError
from ambient_gaze.files.paths import is_bag
from ambient_gaze.files.settings import SourceSettings
from ambient_gaze.settings import Settings

_NAME = r"^(/?[A-Za-z_][A-Za-z_0-9]*(/[A-Za-z_][A-Za-z_0-9]*)*)?"
_ALWAYS = ("head_tracker", "eye_cropper", "labeller", "gaze_estimator", "attention", "visualiser")


class SystemSettings(NetworkSettings):
    params_file: str = Field("", description="A ROS parameter file like config/gaze.yaml. What is given here wins.")
    namespace: str = Field("", pattern=f"{_NAME}/?$", description="Of all nodes and topics, for a second instance.")
    view: bool = Field(False, description="Show the camera, the gaze and what has been learned in a window.")
    nodes: str = Field("", description="Start only these nodes, named with commas between, to spread them over hosts.")


class LiveSettings(SystemSettings):
    image_topic: str = Field(
        "", pattern=f"{_NAME}$", description="Take another driver's images from this topic, and start no camera node."
    )
    camera_info_topic: str = Field(
        "", pattern=f"{_NAME}$", description="That driver's calibration, if it is not beside its images."
    )
    external_screen_image: bool = Field(False, description="Learn from a `screen/image` that something else publishes.")
    use_sim_time: bool = Field(False, description="Take time from /clock, as with `ros2 bag play --clock`.")


_SHARED = [NODES[name] for name in (*_ALWAYS, "saliency", "viewer")]
LIVE_SETTINGS: tuple[type[Settings], ...] = (LiveSettings, NODES["camera"], *_SHARED, NODES["screen_source"])
REPLAY_SETTINGS: tuple[type[Settings], ...] = (SystemSettings, *_SHARED, NODES["player"])
NOT_FOR_USERS = ("wait_for_nodes",)


@dataclass(frozen=True)
class Plan:
    system: SystemSettings
    nodes: dict[str, dict[str, Any]]  # each node's parameters, by its name
    remappings: dict[str, str]


def fields_of(groups: Sequence[type[Settings]]) -> dict[str, FieldInfo]:
    return {name: field for group in groups for name, field in group.model_fields.items() if name not in NOT_FOR_USERS}


def plan_live(given: Mapping[str, Any], extra_nodes: Sequence[str] = ()) -> Plan:
    """`given` holds only what the user gave, as values or as text."""
    values = _over_the_file(given)
    system, camera = share_of(LiveSettings, values), share_of(NODES["camera"], values).model_dump()
    names, remappings = {*_ALWAYS, *extra_nodes}, {}
    own_camera = not system.image_topic and camera["source"] != "none"
    if own_camera:
        if not is_device(camera["source"]) and is_bag(camera["source"]):
            raise InputError(f"{camera['source']} is a bag: play it with `ambient-gaze replay` or replay.launch.py")
        if is_device(camera["source"]) and values.get("labels") and not system.nodes:
            raise InputError("a file of labels goes with a video or folder: name that as the source")
        names.add("camera")
    elif given.get("camera_info") or (system.image_topic and (given.get("labels") or "source" in given)):
        raise InputError("source, camera_info and labels are for our camera node: another driver brings its own")
    if system.image_topic:
        image = system.image_topic.removesuffix("/compressed")
        remappings = {"camera/image_raw": image, "camera/camera_info": join(dirname(image), "camera_info")}
        if image != system.image_topic:
            values["image_transport"] = "compressed"
    if system.camera_info_topic:
        remappings["camera/camera_info"] = system.camera_info_topic
    shown = share_of(NODES["screen_source"], values).model_dump()
    if shown["stimulus"] or shown["capture_screen"]:
        names |= {"screen_source", "saliency"}
    if system.external_screen_image:
        names.add("saliency")
    recorded = system.use_sim_time or (own_camera and not is_device(camera["source"]))
    if recorded or share_of(NODES["labeller"], values).model_dump()["mouse"]:
        values["window_clicks"] = False  # they would be someone else's, or be counted twice
    return Plan(system, _parameters(system, names, values, system.use_sim_time), remappings)


def plan_replay(given: Mapping[str, Any], extra_nodes: Sequence[str] = ()) -> Plan:
    from ambient_gaze.files.recording import Recording

    values = _over_the_file(given)
    # What a parameter file says of the live camera and screen is not true of the bag.
    played = {name: value for name, value in values.items() if name in given or name not in SourceSettings.model_fields}
    system, player = share_of(SystemSettings, values), share_of(NODES["player"], played).model_dump()
    if not player["bag"]:
        raise InputError("name the bag to play: bag:=PATH")
    bag = Recording(player["bag"], share_of(SourceSettings, played)).bag
    names = {"player", *_ALWAYS, *extra_nodes}
    if player["stimulus"] or (bag and "screen/image" in bag.topics.others):
        names.add("saliency")
    others = {name: value for name, value in values.items() if name not in SourceSettings.model_fields}
    nodes = _parameters(system, names, others | {"screen": "topic", "mouse": False, "window_clicks": False}, True)
    if "player" in nodes:
        nodes["player"] = player | {"wait_for_nodes": nodes["player"]["wait_for_nodes"]}
    return Plan(system, nodes, {})


def _over_the_file(given: Mapping[str, Any]) -> dict[str, Any]:
    if not given.get("params_file"):
        return dict(given)
    known = sorted(SETTING_NAMES | LiveSettings.model_fields.keys())
    return read_parameters(given["params_file"], given.get("namespace"), known) | dict(given)


def _parameters(system: SystemSettings, names: set[str], values: Mapping[str, Any], sim_time: bool) -> dict[str, dict]:
    if system.nodes:
        names = set(system.nodes.replace(",", " ").split())
        if unknown := names - NODES.keys():
            raise InputError(f"bad setting nodes: there is no {', '.join(unknown)}; there are {', '.join(NODES)}")
    names = names | ({"viewer"} if system.view else set())
    needed = [name for name in NODES if name in names - {"camera", "player", "visualiser", "tf_broadcaster"}]
    values = {"wait_for_nodes": " ".join(needed), **values}
    return {
        name: share_of(group, values).model_dump() | {"use_sim_time": sim_time}
        for name, group in NODES.items()
        if name in names
    }
