"""Which nodes the commands and the launch files start, and with what."""

from pathlib import Path

import pytest

from ambient_gaze import sample
from ambient_gaze.bringup.plan import plan_live, plan_replay
from ambient_gaze.errors import InputError
from ambient_gaze.files.screen_file import read_screen

CONFIG = Path(__file__).parents[1] / "config"


def with_file(tmp_path, text, **given):
    (tmp_path / "parameters.yaml").write_text(text)
    return {"params_file": str(tmp_path / "parameters.yaml"), **given}


def test_the_shipped_files_hold_the_defaults():
    assert plan_live({"params_file": str(CONFIG / "gaze.yaml")}).nodes == plan_live({}).nodes
    assert read_screen(CONFIG / "screen.yaml").width_px == 1920


def test_nothing_private_is_captured_or_shared_unless_asked_for():
    plan = plan_live({})
    assert (plan.system.network, plan.nodes["labeller"]["mouse"]) == ("localhost", False)
    assert "screen_source" not in plan.nodes
    assert {"screen_source", "saliency"} <= plan_live({"capture_screen": "true"}).nodes.keys()


def test_a_setting_reaches_every_node_that_has_it_and_text_becomes_its_type():
    nodes = plan_live({"freeze": "true", "rotation_deg": "90", "source": 2}).nodes
    assert nodes["head_tracker"]["freeze"] is nodes["gaze_estimator"]["freeze"] is True
    assert nodes["head_tracker"]["rotation_deg"] == nodes["eye_cropper"]["rotation_deg"] == 90
    assert nodes["camera"]["source"] == "2"


def test_another_drivers_topic_takes_the_place_of_the_camera():
    plan = plan_live({"image_topic": "/front/image/compressed"})
    assert "camera" not in plan.nodes
    assert plan.remappings == {"camera/image_raw": "/front/image", "camera/camera_info": "/front/camera_info"}
    assert plan.nodes["eye_cropper"]["image_transport"] == "compressed"


def test_window_clicks_teach_only_a_live_camera():
    assert plan_live({"view": True}).nodes["viewer"]["window_clicks"]
    assert not plan_live({"view": True, "source": str(sample.VIDEO)}).nodes["viewer"]["window_clicks"]


@pytest.mark.parametrize(
    "text",
    [
        "method: manifold",
        "/**: {ros__parameters: {method: manifold}}",
        "/**/gaze_estimator: {ros__parameters: {method: manifold}}\nlidar: {ros__parameters: {range: 3}}",
        "left: {gaze_estimator: {ros__parameters: {method: manifold}}}\n/right/*: {ros__parameters: {method: x}}",
    ],
)
def test_parameter_files_of_every_layout(tmp_path, text):
    assert plan_live(with_file(tmp_path, text, namespace="left")).nodes["gaze_estimator"]["method"] == "manifold"
    given = with_file(tmp_path, text, namespace="left", method="fused")
    assert plan_live(given).nodes["gaze_estimator"]["method"] == "fused"


def test_a_namespace_may_come_from_the_file(tmp_path):
    text = "/**: {ros__parameters: {namespace: left}}\n/left/gaze_estimator: {ros__parameters: {method: manifold}}"
    assert plan_live(with_file(tmp_path, text)).nodes["gaze_estimator"]["method"] == "manifold"


@pytest.mark.parametrize(
    ("text", "given", "said"),
    [
        ("metod: manifold", {}, "did you mean method"),
        ("particles: 5", {}, "particles=5"),
        ("camera: {ros__parameters: {loop: true}}", {"namespace": "left"}, r"/\*\*/camera"),
        ("loop: true", {"namespace": "two words"}, "namespace"),
        ("loop: true", {"namespace": "büro"}, "namespace"),
        ("loop: true", {"nodes": "camra"}, "camra"),
        ("loop: true", {"image_topic": "/image", "camera_info": "mine.yaml"}, "camera_info"),
        ("loop: true", {"labels": str(sample.LABELS)}, "labels"),
    ],
)
def test_mistakes_are_refused_by_name(tmp_path, text, given, said):
    with pytest.raises(InputError, match=said):
        plan_live(with_file(tmp_path, text, **given))


def test_a_replay_takes_no_camera_or_screen_from_a_parameter_file(tmp_path):
    given = with_file(tmp_path, "screen: auto\nmirrored: true\nmouse: true", bag=str(sample.VIDEO), rotation_deg=90)
    nodes = plan_replay(given).nodes
    assert (nodes["player"]["screen"], nodes["player"]["mirrored"], nodes["player"]["rotation_deg"]) == ("", False, 90)
    assert (nodes["head_tracker"]["rotation_deg"], nodes["head_tracker"]["use_sim_time"]) == (0, True)
    assert (nodes["gaze_estimator"]["screen"], nodes["labeller"]["mouse"]) == ("topic", False)


@pytest.mark.parametrize("plan", [plan_live, plan_replay])
def test_a_folder_rate_too_slow_to_be_meant_is_refused(plan):
    with pytest.raises(InputError, match=r"folder_rate_hz.*at least 0\.01"):
        plan({"folder_rate_hz": 1e-300, "bag": str(sample.VIDEO)})
