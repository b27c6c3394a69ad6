"""`evaluate`, on the start of the sample."""

import json
import re
import shutil
from contextlib import closing

import numpy as np
import pytest
from bag_maker import image, write_bag
from recorded_clip import CLICKS, FILES, FRAMES, PROFILE, command, rows

from ambient_gaze import sample
from ambient_gaze.errors import InputError, ProfileError
from ambient_gaze.evaluation import evaluate, track
from ambient_gaze.head.tracker import HeadTracker
from ambient_gaze.pipeline import Pipeline, PipelineSettings


@pytest.fixture(scope="module")
def run(bag):
    (only,) = evaluate(bag).runs
    return only


def test_evaluate_reads_a_profile_that_another_program_is_learning_into(bag, tmp_path):
    profile = shutil.copy(PROFILE, tmp_path)
    with closing(Pipeline(PipelineSettings(profile=profile))):
        assert not evaluate(bag, {"smooth": {}, "raw": {"smoothing": False}}, profile=profile).failures
        with pytest.raises(ProfileError, match="another program"):
            track(bag, profile=profile)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("frame,gaze_x,gaze_y,distance_m\n9,600,400,630", "distance_m.*millimetres"),
        ("frame,gaze_x,gaze_y,distance_m\n9,600,400,63", "distance_m.*centimetres"),
        ("frame,gaze_x,gaze_y\n9,0.3,0.4", "gaze_x,gaze_y.*give pixels"),
        ("frame,target_x,target_y,target_z\n9,100,-200,0", "target_x.*give metres"),
        ("frame,head_x,head_y,head_z,head_qx,head_qy,head_qz,head_qw\n9,5,0,630,0,0,0,1", "head_x.*give metres"),
    ],
)
def test_truth_in_another_unit_is_refused_by_name(video, tmp_path, content, cause):
    (tmp_path / "truth.csv").write_text(content)
    (failure,) = evaluate(video, truth=tmp_path / "truth.csv", **FILES).failures.values()
    assert re.search(cause, failure)


def test_the_error_against_truth_is_that_of_tracks_table(run, table):
    truth, found = rows(sample.TRUTH)[:CLICKS], rows(table)
    misses_px = [
        [float(found[int(row["frame"])][name]) - float(row[name]) for name in ("gaze_x", "gaze_y")] for row in truth
    ]
    misses_m = np.linalg.norm(np.array(misses_px) * run.screen.pixel_m, axis=1)
    errors_deg = np.degrees(np.arctan(misses_m / [float(row["distance_m"]) for row in truth]))
    assert (run.summary["scored_on"], run.summary["points"]) == ("truth", CLICKS)
    assert run.samples["error_deg"] == pytest.approx(errors_deg, abs=1e-3)
    assert run.summary["error_mm"] == pytest.approx(1000 * misses_m.mean(), abs=0.01)
    assert 0 < run.summary["head_yaw_deg"] < 3


def test_each_label_is_predicted_before_it_is_learned_and_each_frame_is_tracked_once(bag, run, monkeypatch):
    tracked, original = [], HeadTracker.track
    monkeypatch.setattr(HeadTracker, "track", lambda self, frame: tracked.append(1) or original(self, frame))
    plain, raw = evaluate(bag, {"plain": {}, "raw": {"method": "manifold"}}, truth="none").runs
    assert len(tracked) == FRAMES
    assert plain.samples["frame"].tolist() == [int(row["frame"]) for row in rows(sample.LABELS)[:CLICKS]]
    assert plain.samples["labels_learned"].tolist() == list(range(CLICKS))
    assert np.array_equal(plain.frames["gaze_x"], run.frames["gaze_x"], equal_nan=True)
    assert np.isnan(raw.samples["error_deg"][0])  # it has nothing to go on before its first label


def test_a_bad_bag_is_reported_while_the_others_finish_and_names_stay_text(bag, run, tmp_path):
    odd = shutil.copytree(bag, tmp_path / "=<script>$x_{1$")
    (broken := tmp_path / "broken.mcap").write_text("no bag")
    out = tmp_path / "results"
    result = command("evaluate", broken, odd, "--jobs", 2, "--out", out)
    assert result.exit_code == 1
    assert "broken.mcap is empty or is not an MCAP file" in result.stderr
    results = json.loads((out / "results.json").read_text())
    assert list(results["failures"]) == ["broken.mcap"]
    assert results["runs"][0]["error_deg"] == round(run.summary["error_deg"], 6)
    assert [row["recording"] for row in rows(out / "summary.csv")] == [f"'{odd.name}"]
    assert len(rows(out / "frames.csv")) == FRAMES
    page = (out / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and 'src="http' not in page
    for part in ("Learning curve", "Error map", "Label map", "Heat map", "Scan path", "Head pose", "Time per stage"):
        assert part in page


def test_evaluate_keeps_other_files_and_refuses_bad_settings_at_once(bag, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(InputError, match="not from an evaluation"):
        command("evaluate", bag, "--out", tmp_path)
    with pytest.raises(InputError, match="smothing"):
        command("evaluate", bag, "--vary", "smothing=true,false")


def test_a_recording_with_no_face_and_no_screen_still_has_a_report(tmp_path):
    evaluation = evaluate(write_bag(tmp_path / "bag", [("/image", image(0))]))
    assert evaluation.runs[0].summary["data_loss"] == 1
    assert "no labels and no true gaze" in evaluation.save(tmp_path / "out").read_text()


def test_a_dask_cluster_gives_the_same_numbers(bag, run, tmp_path):
    distributed = pytest.importorskip("distributed", reason="needs the `dask` extra")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        evaluation = evaluate([bag, tmp_path / "absent"], dask=cluster.scheduler_address)
    assert evaluation.runs[0].summary == run.summary
    assert list(evaluation.failures) == ["absent"]


def test_a_dask_cluster_with_no_workers_is_said_to_have_none(bag, monkeypatch, caplog):
    distributed = pytest.importorskip("distributed", reason="needs the `dask` extra")
    monkeypatch.setattr("ambient_gaze.evaluation.cluster.WORKER_PATIENCE_S", 0.3)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=0, **local) as cluster:
        (failure,) = evaluate(bag, dask=cluster.scheduler_address).failures.values()
    assert "has no workers" in failure and "has no workers; waiting" in caplog.text
