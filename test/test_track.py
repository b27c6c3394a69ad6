"""`track` and `record`, on the start of the sample."""

import json
import logging
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest
from recorded_clip import CLICKS, FILES, FRAMES, OPTIONS, PROFILE, command, rows

from ambient_gaze import sample
from ambient_gaze.errors import InputError, ProfileError
from ambient_gaze.evaluation import evaluate, track
from ambient_gaze.files.bags.messages import header, point_message
from ambient_gaze.files.pictures import open_pictures
from ambient_gaze.files.recording import Recording
from ambient_gaze.files.session_writer import SessionWriter
from ambient_gaze.files.settings import RecordSettings, SourceSettings
from ambient_gaze.geometry.camera import Camera, Frame

CONTRACT = "frame,t,face,head_x,head_y,head_z,head_qx,head_qy,head_qz,head_qw,gaze_x,gaze_y,"


CONTRACT += "gaze_cov_xx,gaze_cov_xy,gaze_cov_yy,blink"


def test_track_writes_the_contracts_columns_for_every_frame(table):
    assert table.read_text().startswith(CONTRACT + ",")
    found = rows(table)
    assert [int(row["frame"]) for row in found] == list(range(FRAMES))
    assert float(found[30]["t"]) == pytest.approx(1.0)
    assert all(row["face"] == "1" and (row["gaze_x"] or row["blink"] == "1") for row in found)


def test_the_eye_state_column_agrees_with_the_blink_column(table):
    assert {(row["eye_state"], row["blink"]) for row in rows(table)} - {("blinking", "1")} == {("open", "0")}


def test_a_video_and_its_lossless_bag_give_the_same_table(bag, table, tmp_path):
    command("track", bag, "--out", tmp_path / "bag.csv")
    assert (tmp_path / "bag.csv").read_text() == table.read_text()


def test_a_stimulus_reaches_the_stages_alike_from_a_video_and_from_its_bag(video, tmp_path):
    files = ["--screen", sample.SCREEN, "--stimulus", video]
    command("record", video, "--out", tmp_path / "bag", "--image-format", "raw", "--duration-s", 0.2, *files)
    direct = Recording(video, SourceSettings(screen=str(sample.SCREEN), stimulus=str(video)))
    pairs = list(zip(Recording(tmp_path / "bag"), direct, strict=False))
    assert len(pairs) == 6
    for (stored,), (shown,) in ((first.shown, second.shown) for first, second in pairs):
        assert stored.stamp_ns == shown.stamp_ns
        assert np.array_equal(stored.image, shown.image)


def test_a_mirrored_camera_on_its_side_gives_the_same_head(video, tmp_path):
    for name, change in (("plain", lambda image: image), ("odd", lambda image: np.rot90(image[:, ::-1]))):
        (tmp_path / name).mkdir()
        for index, picture in enumerate(islice(open_pictures(video), 3)):
            cv2.imwrite(str(tmp_path / name / f"{index}.bmp"), change(picture.image))
    plain, odd = track(tmp_path / "plain"), track(tmp_path / "odd", mirrored=True, rotation_deg=90)
    assert all(odd[name] == pytest.approx(plain[name], abs=1e-6) for name in ("head_x", "head_qz", "gaze_dx"))
    assert np.isnan(plain["gaze_x"]).all()


def test_track_exports_attention(bag, tmp_path):
    halves = {
        name: {"left_px": left, "top_px": 0, "width_px": 960, "height_px": 1080}
        for name, left in (("=left", 0), ("right", 960))
    }
    (regions := tmp_path / "regions.yaml").write_text(
        json.dumps({name: {"shape": "rectangle", **box} for name, box in halves.items()})
    )
    command("track", bag, "--out", tmp_path / "out.csv", "--regions", regions, "--events", tmp_path / "events.csv")
    assert {"'=left", "right"} <= {row["region"] for row in rows(tmp_path / "out.csv")}
    fixations = [row for row in rows(tmp_path / "events.csv") if row["kind"] == "fixation"]
    assert 3 <= len(fixations) <= 2 * CLICKS
    assert all(0 <= float(row["start_s"]) < float(row["end_s"]) <= FRAMES / 30 for row in fixations)


def test_track_never_writes_over_an_input(video, bag, tmp_path):
    labels = shutil.copy(sample.LABELS, tmp_path)
    (tmp_path / "link.csv").symlink_to(labels)
    for source, out in ((video, video), (video, tmp_path / "link.csv"), (bag, bag / "metadata.yaml")):
        with pytest.raises(InputError, match="input"):
            command("track", source, "--labels", labels, "--out", out)


def test_an_error_is_one_line_and_track_needs_no_ros(tmp_path):
    script = "import sys; sys.modules['rclpy'] = None; from ambient_gaze.cli.main import main; main()"
    arguments = ["track", "nowhere.mp4", "--out", "out.csv"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "error: nowhere.mp4 does not exist\n")
    assert not list(tmp_path.iterdir())


def test_the_closing_line_counts_the_labels_by_what_became_of_them(video, tmp_path, caplog):
    (labels := tmp_path / "labels.csv").write_text("frame,x,y\n10,648,649\n22,985,207\n23,-40,5\n34,1556,2\n9999,5,5\n")
    with caplog.at_level(logging.INFO, "ambient_gaze"):
        command("track", video, "--out", tmp_path / "out.csv", "--screen", sample.SCREEN, "--labels", labels)
    assert caplog.messages[-1].endswith("5 labels: 3 learned, 1 off the screen, 1 after the last frame")


def test_the_closing_line_warns_of_labels_with_no_screen(video, tmp_path, caplog):
    command("track", video, "--out", tmp_path / "out.csv", "--labels", sample.LABELS)
    assert f"{CLICKS} with no screen" in caplog.messages[-1]
    assert "taught nothing" in caplog.messages[-1]


@pytest.mark.parametrize("in_a_table", [False, True])
def test_a_bag_whose_camera_counts_from_boot_gives_the_same_table(video, table, tmp_path, caplog, in_a_table):
    epoch_ns, clicks = 1_700_000_000 * 10**9, ["t,x,y"]
    with closing(SessionWriter(tmp_path / "bag", RecordSettings(image_format="raw"))) as writer:
        for moment in Recording(video, SourceSettings(**FILES)):
            now_ns = epoch_ns + moment.stamp_ns
            writer.write_frame(writer.image_message(moment.frame, "optical"), moment.frame.camera, now_ns)
            for label in moment.labels:
                writer.write("/labels/click", point_message(header(now_ns, "screen_pixels"), label.point), now_ns)
                clicks.append(f"{now_ns / 1e9:.4f},{label.point[0]},{label.point[1]}")
    (tmp_path / "clicks.csv").write_text("\n".join(clicks))
    options = {"screen": FILES["screen"], "labels": str(tmp_path / "clicks.csv") if in_a_table else ""}
    expected = [float(row["gaze_x"]) for row in rows(table)]
    assert np.abs(track(tmp_path / "bag", **options)["gaze_x"] - expected)[24:].mean() < 10
    assert "the camera's clock is 19675 days, 22:13:20 behind the labels' clock" in caplog.text
    assert evaluate(tmp_path / "bag", **options).runs[0].summary["points"] == CLICKS


@pytest.mark.parametrize("option", ["--out", "--events"])
@pytest.mark.parametrize(("name", "other"), [("talk.mp4", sample.VIDEO), ("me.npz", PROFILE), ("a.csv", sample.TRUTH)])
def test_track_replaces_no_file_but_its_own_table(video, tmp_path, option, name, other):
    shutil.copy(other, tmp_path / name)
    outputs = {"--out": tmp_path / "out.csv", option: tmp_path / name}
    with pytest.raises(InputError, match="exists and is not such a table"):
        command("track", video, *(part for pair in outputs.items() for part in pair))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [other.read_bytes()]


def test_track_replaces_its_own_tables_and_writes_none_under_a_videos_name(video, tmp_path):
    for _ in range(2):
        command("track", video, "--out", tmp_path / "out.txt", "--events", tmp_path / "events.csv")
    assert len(rows(tmp_path / "out.txt")) == FRAMES
    with pytest.raises(InputError, match="no name for a table"):
        command("track", video, "--out", tmp_path / "annotated.mp4")


def test_the_demo_does_not_replace_another_video(tmp_path):
    shutil.copy(sample.VIDEO, tmp_path / "talk.mp4")
    with pytest.raises(InputError, match="not from this demo"):
        command("demo", "--out", tmp_path / "talk.mp4")


def test_a_profile_is_refused_where_mirrored_would_swap_left_and_right(video, tmp_path):
    (selfie := tmp_path / "selfie").mkdir()
    (unmirrored := tmp_path / "unmirrored").mkdir()
    for index, picture in enumerate(open_pictures(video)):
        cv2.imwrite(str(unmirrored / f"{index}.bmp"), picture.image)
        cv2.imwrite(str(selfie / f"{index}.bmp"), picture.image[:, ::-1])
    unaware, aware, plain = (str(tmp_path / f"{name}.npz") for name in ("unaware", "aware", "plain"))
    track(selfie, profile=unaware, **FILES)
    with pytest.raises(ProfileError, match="learned from mirrored pictures"):
        track(selfie, profile=unaware, freeze=True, mirrored=True, **FILES)
    track(selfie, profile=aware, mirrored=True, **FILES)
    with pytest.raises(ProfileError, match="learned with `mirrored` set"):
        track(selfie, profile=aware, freeze=True, **FILES)
    track(unmirrored, profile=plain, **FILES)
    command("record", selfie, "--out", tmp_path / "bag", "--image-format", "png", "--mirrored", *OPTIONS)
    expected = track(unmirrored, profile=plain, freeze=True, **FILES)["gaze_x"]
    for allowed in (
        track(selfie, profile=plain, freeze=True, mirrored=True, **FILES),
        track(tmp_path / "bag", profile=aware, freeze=True),
    ):
        assert allowed["gaze_x"] == pytest.approx(expected, abs=0.01, nan_ok=True)


def test_reading_a_bag_ten_times_as_long_takes_no_more_memory(tmp_path):
    noise, peaks = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8), []
    for count in (20, 20, 200):  # the first round loads what is loaded once
        with closing(SessionWriter(tmp_path / str(len(peaks)), RecordSettings(image_format="raw"))) as writer:
            for index in range(1, count + 1):
                frame = Frame(index, noise, Camera.typical(320, 240))
                writer.write_frame(writer.image_message(frame, "optical"), frame.camera, index)
        tracemalloc.start()
        assert sum(1 for _ in Recording(writer.path)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
