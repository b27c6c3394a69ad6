"""The environment of a process that runs nodes: who may hear it, its DDS profile and its thread pools."""

import filecmp
import logging
import os
import socket
from pathlib import Path
from typing import Literal

from pydantic import Field

from ambient_gaze.errors import InputError
from ambient_gaze.settings import Settings

Network = Literal["localhost", "subnet", "system"]
MISCONFIGURED = 2  # the exit status of a node that restarting would not help
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

DDS_PROFILE = Path(__file__).with_name("fastdds.xml")
_SMALL_DDS_PROFILE = DDS_PROFILE.with_name("fastdds_small.xml")
_LOCALHOST_DDS_PROFILE = DDS_PROFILE.with_name("fastdds_localhost.xml")
_FRAMES_SEGMENT_BYTES, _USUAL_SEGMENT_BYTES = 32 << 20, 512 << 10

# Fast DDS 3 renamed the variable that names a profile, and the file that it reads from the current folder.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILES_IN_THE_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
# Each of these can lead to other machines, whatever the discovery range.
_PEER_VARIABLES = ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "FASTDDS_ENVIRONMENT_FILE")


class NetworkSettings(Settings):
    network: Network = Field(
        "localhost",
        description="Who can see the topics, faces included: this machine alone, the whole subnet, or whoever the "
        "system's own ROS set-up lets in.",
    )


def ros_environment(network: Network, middleware: str, sends_frames: bool = True) -> dict[str, str]:
    """The variables to set before ROS starts. `middleware` is the name of the RMW implementation."""
    if network == "system":
        return dict(ONE_THREAD)
    if network == "subnet":
        return ONE_THREAD | _subnet_variables(sends_frames)
    if not middleware.startswith("rmw_fastrtps"):
        raise InputError(
            f"only Fast DDS can keep faces on this machine, and ROS uses {middleware}; to accept whoever its own "
            "set-up lets in, pass network:=system (--network system)"
        )
    _require_loopback()
    if set_aside := [*filter(os.environ.get, _PEER_VARIABLES), *_users_profiles()]:
        logging.getLogger(__name__).warning(
            "ignoring %s, to keep faces on this machine; network:=system (--network system) uses your own ROS set-up",
            ", ".join(set_aside),
        )
    return ONE_THREAD | _localhost_variables(sends_frames)


def _require_loopback() -> None:
    """Without it, Fast DDS would listen on every other interface instead."""
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            probe.settimeout(2)
            probe.sendto(b"?", probe.getsockname())
            probe.recv(1)
    except OSError:
        raise InputError("keeping faces on this machine needs its loopback interface: `ip link set lo up`") from None


def _subnet_variables(sends_frames: bool) -> dict[str, str]:
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    if not _users_profiles():
        variables |= dict.fromkeys(PROFILE_VARIABLES, str(DDS_PROFILE if sends_frames else _SMALL_DDS_PROFILE))
    return variables


def _localhost_variables(sends_frames: bool) -> dict[str, str]:
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        **dict.fromkeys(_PEER_VARIABLES, ""),
        **dict.fromkeys(PROFILE_VARIABLES, str(_LOCALHOST_DDS_PROFILE)),
        "SKIP_DEFAULT_XML_FILE": "1",
        "AMBIENT_GAZE_SEGMENT_BYTES": str(_FRAMES_SEGMENT_BYTES if sends_frames else _USUAL_SEGMENT_BYTES),
    }


def _users_profiles() -> list[str]:
    """The Fast DDS profiles that would be read, other than ours or copies of them."""
    named = {os.environ.get(variable, "") for variable in PROFILE_VARIABLES} | set(_PROFILES_IN_THE_FOLDER)
    ours = (DDS_PROFILE, _SMALL_DDS_PROFILE, _LOCALHOST_DDS_PROFILE)
    return sorted(file for file in named if Path(file).is_file() and not any(filecmp.cmp(file, own) for own in ours))
