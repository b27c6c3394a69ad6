"""The environment of a process that runs nodes: who may hear it, its DDS profile and its thread pools."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from ambient_gaze.settings import Settings

Network = Literal["localhost", "subnet"]
MISCONFIGURED = 2  # the exit status of a node that restarting would not help
DDS_PROFILE = Path(__file__).with_name("fastdds.xml")
_SMALL_DDS_PROFILE = DDS_PROFILE.with_name("fastdds_small.xml")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


class NetworkSettings(Settings):
    network: Network = Field(
        "localhost", description="Who can see the topics, faces included: this machine alone, or the whole subnet."
    )


def ros_environment(network: Network = "localhost", sends_frames: bool = True) -> dict[str, str]:
    """The variables to set before ROS starts. A DDS profile that the user has is kept."""
    variables = {"ROS_AUTOMATIC_DISCOVERY_RANGE": network.upper(), **ONE_THREAD}
    if network == "localhost":  # each of these would reach other machines whatever the range
        variables |= {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
    has_own = any(map(os.environ.get, _PROFILE_VARIABLES)) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()
    if not has_own:
        variables[_PROFILE_VARIABLES[0]] = str(DDS_PROFILE if sends_frames else _SMALL_DDS_PROFILE)
    return variables
