"""The reference page and the packaging follow the nodes, and the nodes follow what they declare."""

import pytest

pytest.importorskip("rclpy")

import re
import runpy
from pathlib import Path

from ambient_gaze.bringup.catalogue import NODES
from ambient_gaze.bringup.plan import plan_live
from ambient_gaze.ros.planned import node_class

ROOT = Path(__file__).parents[1]


def test_the_reference_page_is_current():
    tool = runpy.run_path(str(ROOT / "tools/write_reference.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"](), "run `make reference`"


def test_every_node_is_an_executable_with_the_catalogues_settings(monkeypatch):
    described = {}
    monkeypatch.setattr("setuptools.setup", lambda **values: described.update(values))
    runpy.run_path(str(ROOT / "setup.py"))
    executables = {line.partition(" ")[0] for line in described["entry_points"]["console_scripts"]}
    assert executables == {"ambient-gaze", *NODES}
    assert f"<version>{described['version']}</version>" in (ROOT / "package.xml").read_text()
    for name, settings in NODES.items():
        assert (node_class(name).name, node_class(name).settings_class) == (name, settings)


def test_package_xml_names_every_message_package_in_use():
    sources = " ".join(file.read_text() for file in (ROOT / "src/ambient_gaze/ros").rglob("*.py"))
    declared = re.findall(r"<exec_depend>(\w+)", (ROOT / "package.xml").read_text())
    assert set(re.findall(r"from (\w+)\.(?:msg|srv) import", sources)) <= set(declared)


def test_the_nodes_of_run_start_with_no_arguments_and_use_the_topics_they_declare(ros):
    for name in plan_live({"source": "none"}).nodes:
        node = ros.add(node_class(name))
        ros.status(name)  # it reports from when its callbacks run
        used = {each.topic_name for each in (*node.subscriptions, *node.publishers)}
        declared = {node.resolve_topic_name(topic.name) for topic in (*node.inputs, *node.outputs)}
        assert used - declared == {"/diagnostics", "/parameter_events"}, name
        assert {service.srv_name for service in node.services} >= set(node.triggers), name
