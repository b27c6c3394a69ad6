"""Which of a bag's topics are the camera, the labels, the screen and the truth."""

import logging
import re
from dataclasses import dataclass
from posixpath import basename, dirname

from ambient_gaze.errors import InputError
from ambient_gaze.files.bags.bag import Bag
from ambient_gaze.files.bags.message_types import (
    CAMERA_INFO,
    COMPRESSED_IMAGE,
    IMAGE,
    POINT,
    POSE,
    POSE_WITH_COVARIANCE,
)
from ambient_gaze.files.bags.messages import parse
from ambient_gaze.files.images import holds_distances
from ambient_gaze.files.settings import TopicSettings

logger = logging.getLogger(__name__)
# The standard name of each topic beside the camera's, and the types that it may have.
ROLES = {
    **{f"labels/{kind}": (POINT,) for kind in ("click", "dot", "reference", "target")},
    "screen/description": ("std_msgs/msg/String",),
    "screen/image": (IMAGE, COMPRESSED_IMAGE),
    "truth/point": (POINT,),
    "truth/target": (POINT,),
    "truth/head": (POSE, POSE_WITH_COVARIANCE),
    "truth/distance": ("sensor_msgs/msg/Range",),
}
_NOT_A_CAMERA = re.compile(r"(^|/)(screen/image|eyes/image|saliency/map|debug[/_]image)$", re.IGNORECASE)
# The name of a depth stream itself, as against that of a camera which has one, such as /depth_camera/image_raw.
_DEPTH_STREAM = re.compile(r"/(depth|depth_registered|aligned_depth\w*)/|depth[^/]*$", re.IGNORECASE)
_INFRARED = re.compile(r"(?<![a-z])(ir|infra|infrared)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class BagTopics:
    image: str
    camera_info: str | None
    others: dict[str, str]  # the bag's name for each of ROLES that it holds


def choose_topics(bag: Bag, settings: TopicSettings) -> BagTopics:
    rules = remap_rules(settings.remap).items()
    remapped = {role: name for role, topic in rules if (name := named_topic(bag, topic, *ROLES[role]))}
    pictures = [name for name in _of_type(bag, IMAGE, COMPRESSED_IMAGE) if name not in remapped.values()]
    pictures = [name for name in pictures if not (_NOT_A_CAMERA.search(_plain(name)) or _is_depth(bag, name))]
    cameras = _cameras(_without_depth_streams(pictures))
    image = named_topic(bag, settings.image_topic, IMAGE, COMPRESSED_IMAGE) or _only_camera(bag, cameras)
    alone = len(cameras) <= 1
    others = {role: name for role in ROLES if (name := _nearest(bag, role, image, alone))} | remapped
    info = named_topic(bag, settings.camera_info_topic, CAMERA_INFO) or _camera_info(bag, image, alone)
    return BagTopics(image, info, others)


def _plain(name: str) -> str:
    return "/" + name.removesuffix("/compressed").lstrip("/")


def _of_type(bag: Bag, *types: str) -> list[str]:
    return sorted(name for name, topic in bag.topics.items() if topic.type in types and topic.count)


def named_topic(bag: Bag, wanted: str, *types: str) -> str | None:
    if not wanted:
        return None
    names = _of_type(bag, *types)
    for name in names:
        if name.lstrip("/") in (wanted.lstrip("/"), f"{wanted.lstrip('/')}/compressed"):
            return name
    raise InputError(
        f"{bag.path} has no {basename(types[0])} messages on {wanted}; it has them on: {', '.join(names) or 'none'}"
    )


def remap_rules(remap: str) -> dict[str, str]:
    """The topic that the `remap` setting gives each standard name."""
    rules = {}
    for rule in filter(None, map(str.strip, remap.split(","))):
        role, _, topic = rule.lstrip("/").partition(":=")
        if role not in ROLES or not re.fullmatch(r"[\w/]+", topic):
            raise InputError(f"remap {rule!r} should read NAME:=TOPIC, where NAME is one of {', '.join(ROLES)}")
        rules[role] = topic
    return rules


def _is_depth(bag: Bag, name: str) -> bool:
    if "depth" not in name.lower():
        return False
    topic, _, content = next(bag.messages([name]))
    message = parse(content, topic.type)
    return message is not None and holds_distances(message) and not _INFRARED.search(name)


def _without_depth_streams(names: list[str]) -> list[str]:
    """Those named like a depth stream, such as its coloured copy, count only if there is nothing else."""
    return [name for name in names if not _DEPTH_STREAM.search(_plain(name))] or names


def _cameras(names: list[str]) -> list[str]:
    """One topic for each camera: a raw stream stands for its compressed, rectified and grey copies."""
    plain = {_plain(name): name for name in reversed(names)}
    copy = re.compile(r"image_(rect|color|mono|rect_color)$")
    return sorted(
        name for key, name in plain.items() if not copy.search(key) or copy.sub("image_raw", key) not in plain
    )


def _only_camera(bag: Bag, cameras: list[str]) -> str:
    if len(cameras) > 1:
        raise InputError(f"{bag.path} holds several cameras ({', '.join(cameras)}); choose one with --image-topic")
    if cameras:
        return cameras[0]
    held = [f"{topic.name} ({topic.count} {basename(topic.type)})" for topic in bag.topics.values() if topic.count]
    if not held:
        raise InputError(f"{bag.path} holds no messages at all")
    raise InputError(f"{bag.path} holds no camera images, only {', '.join(held[:8])}{', ...' * (len(held) > 8)}")


def _camera_info(bag: Bag, image: str, alone: bool) -> str | None:
    names = _of_type(bag, CAMERA_INFO)
    if not _DEPTH_STREAM.search(_plain(image)):
        names = [name for name in names if not _DEPTH_STREAM.search(_plain(name))]
    beside = [name for name in names if dirname(_plain(name)) == dirname(_plain(image))]
    if len(beside) == 1 or (alone and len(names) == 1):
        return (beside or names)[0]
    if names:
        logger.warning("none of %s clearly belongs to %s; --camera-info-topic chooses one", ", ".join(names), image)
    return None


def _nearest(bag: Bag, role: str, image: str, alone: bool) -> str | None:
    """The topic of this role in the camera's namespace or the nearest one above it."""
    names = [name for name in _of_type(bag, *ROLES[role]) if _plain(name).endswith(f"/{role}")]
    above = [name for name in names if _plain(image).startswith(_plain(name).removesuffix(role))]
    if above:
        return max(above, key=lambda name: len(_plain(name)))
    if names and not (alone and len(names) == 1):
        logger.warning(
            "ignoring %s, outside the namespace of %s; --remap %s:=TOPIC uses it", ", ".join(names), image, role
        )
        return None
    return names[0] if names else None
