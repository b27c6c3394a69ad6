"""The environment that each choice of `network` gives ROS."""

import shutil
from pathlib import Path

import pytest

from ambient_gaze.bringup.environment import DDS_PROFILE, ONE_THREAD, PROFILE_VARIABLES, ros_environment
from ambient_gaze.errors import InputError

FAST_DDS = "rmw_fastrtps_cpp"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ros_environment("localhost", FAST_DDS):
        monkeypatch.delenv(name, raising=False)


def test_localhost_sets_aside_what_leads_to_other_machines_and_says_so(monkeypatch, tmp_path, caplog):
    (tmp_path / "robot.xml").write_text("<profiles/>")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(tmp_path / "robot.xml"))
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:11811")
    variables = ros_environment("localhost", FAST_DDS)
    assert (variables["ROS_AUTOMATIC_DISCOVERY_RANGE"], variables["ROS_DISCOVERY_SERVER"]) == ("LOCALHOST", "")
    assert all("127.0.0.1" in Path(variables[name]).read_text() for name in PROFILE_VARIABLES)
    assert all(part in caplog.text for part in ("ROS_DISCOVERY_SERVER", "robot.xml", "network:=system"))


def test_the_profile_that_we_ship_for_other_drivers_is_no_cause_for_a_warning(monkeypatch, tmp_path, caplog):
    shipped = shutil.copy(Path(__file__).parents[1] / "config/fastdds.xml", tmp_path)
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", shipped)
    ros_environment("localhost", FAST_DDS)
    assert not caplog.text


def test_subnet_keeps_a_users_profile_and_system_keeps_everything(monkeypatch, tmp_path):
    assert ros_environment("subnet", FAST_DDS)["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(DDS_PROFILE)
    assert ros_environment("system", FAST_DDS) == ONE_THREAD
    (tmp_path / "robot.xml").write_text("<profiles/>")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(tmp_path / "robot.xml"))
    assert ros_environment("subnet", FAST_DDS) == ONE_THREAD | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}


@pytest.mark.parametrize("middleware", ["rmw_cyclonedds_cpp", "rmw_zenoh_cpp", "rmw_connextdds"])
def test_a_middleware_that_cannot_be_kept_private_needs_a_choice(middleware):
    with pytest.raises(InputError, match=f"{middleware}.*network:=system"):
        ros_environment("localhost", middleware)
    assert ros_environment("system", middleware) == ONE_THREAD
    assert ros_environment("subnet", middleware)["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "SUBNET"
