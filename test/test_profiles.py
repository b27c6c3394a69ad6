"""Profiles: writing them, refusing them, never losing them, and other cameras and screens."""

import json
import logging
import signal
import stat
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from staged_sample import SCREEN, errors_deg, play, stage_for

from ambient_gaze.datatypes.label import Label
from ambient_gaze.errors import ProfileError
from ambient_gaze.gaze.profile import read_profile
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.stage import GazeStage
from ambient_gaze.geometry.camera import Camera


def test_a_frozen_profile_estimates_well_and_is_not_written(frames, profile):
    before, stage = profile.stat().st_mtime_ns, stage_for(profile, freeze=True)
    count = stage.labels_learned
    assert errors_deg(play(stage, frames)).mean() < 1
    stage.finish()
    assert (stage.labels_learned, profile.stat().st_mtime_ns) == (count, before)
    assert count > 55
    assert stage.error_deg < 2


def test_a_profile_is_one_private_file(frames, tmp_path):
    stage = stage_for(tmp_path / "profile")
    play(stage, frames[:30])
    stage.finish()
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.iterdir()] == [("profile", 0o600)]


def test_the_next_run_clears_away_what_a_kill_in_mid_write_left(profile):
    script = """
import os, sys
from ambient_gaze.gaze.settings import GazeSettings
from ambient_gaze.gaze.stage import GazeStage
os.fsync = lambda _: os.kill(os.getpid(), 9)
GazeStage(GazeSettings(profile=sys.argv[1]), None).save()
"""
    before = profile.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, profile]).returncode == -signal.SIGKILL
    left = [path for path in profile.parent.iterdir() if path != profile and path.stat().st_size]
    assert [stat.S_IMODE(path.stat().st_mode) for path in left] == [0o600]
    stage_for(profile).finish()
    assert [path.read_bytes() for path in profile.parent.iterdir()] == [before]


def test_a_live_stage_saves_as_it_goes(frames, tmp_path):
    play(stage_for(tmp_path / "me.npz", live=True, save_period_s=1), frames[:150])
    assert read_profile(tmp_path / "me.npz").labels_learned >= 3


def test_a_failed_write_keeps_the_last_profile(profile, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before, stage = profile.read_bytes(), stage_for(profile)
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(ProfileError, match="No space"):
        stage.save()
    stage.close()
    assert [path.read_bytes() for path in profile.parent.iterdir()] == [before]


def rewrite(path, **changes):
    arrays = dict(np.load(path)) | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


SPOILERS = {
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
    "empty": (lambda path: path.write_bytes(b""), "damaged"),
    "a flipped stretch": (
        lambda path: path.write_bytes((b := path.read_bytes())[:50000] + b"junk" + b[50004:]),
        "damaged",
    ),
    "pickled": (lambda path: rewrite(path, **{"gaze/placement": np.array([print], object)}), "damaged"),
    "a missing column": (lambda path: rewrite(path, **{"gaze/samples/image": None}), "damaged"),
    "not a number": (lambda path: rewrite(path, **{"gaze/placement": np.full(6, np.nan)}), "damaged"),
    "newer": (lambda path: rewrite(path, header=json.dumps({"version": 99})), "format 99.*upgrade"),
}


@pytest.mark.parametrize(("spoil", "reason"), SPOILERS.values(), ids=SPOILERS)
def test_a_bad_profile_is_refused_with_the_reason_and_left_untouched(profile, spoil, reason):
    spoil(profile)
    before = profile.read_bytes()
    with pytest.raises(ProfileError, match=reason):
        stage_for(profile)
    assert profile.read_bytes() == before


def test_a_profile_that_cannot_serve_is_refused_before_any_work(profile, tmp_path):
    with pytest.raises(ProfileError, match="made for method 'fused'"):
        stage_for(profile, method="manifold")
    with pytest.raises(ProfileError, match="does not exist"):
        stage_for(tmp_path / "typo.npz", freeze=True)
    with pytest.raises(ProfileError, match="no writable folder"):
        stage_for(tmp_path / "nowhere" / "me.npz")


def test_a_changed_camera_is_noticed_but_another_resolution_is_not(profile, caplog):
    stage = stage_for(profile)
    with caplog.at_level(logging.WARNING):
        stage.note_camera(Camera.typical(1280, 960))
        assert not caplog.text
        stage.note_camera(Camera(640, 480, np.array([[900.0, 0, 320], [0, 900, 240], [0, 0, 1]])))
    assert "camera is not the one" in caplog.text


def test_fused_carries_over_to_another_screen_and_manifold_refuses(frames, profile, caplog, tmp_path):
    finer = replace(SCREEN, width_px=3840, height_px=2160)
    results = play(stage_for(profile, finer, freeze=True), frames)
    assert "screen is not the one" in caplog.text
    halved = [replace(each, gaze=each.gaze and replace(each.gaze, point_px=each.gaze.point_px / 2)) for each in results]
    assert errors_deg(halved).mean() < 2
    stage_for(tmp_path / "other.npz", method="manifold").finish()
    with pytest.raises(ProfileError, match="another screen"):
        stage_for(tmp_path / "other.npz", finer, method="manifold")


def test_someone_elses_clicks_never_reach_the_profile(frames, profile):
    before, stage = read_profile(profile), stage_for(profile)
    results = play(stage, [(replace(eyes, person=1), labels) for eyes, labels in frames])
    stage.finish()
    assert errors_deg(results)[0] > 2 > errors_deg(results)[20:].mean()
    after = read_profile(profile)
    assert after.labels_learned == before.labels_learned
    assert np.array_equal(after.gaze["samples/image"], before.gaze["samples/image"])


def test_a_reset_while_frozen_never_costs_the_profile_a_label(frames, profile, caplog):
    count, stage = read_profile(profile).labels_learned, stage_for(profile, live=True)
    play(stage, frames[:12])
    stage.frozen = True
    stage.reset()
    assert stage.labels_learned == 0
    stage.frozen = False
    play(stage, frames[12:36])
    stage.finish()
    assert read_profile(profile).labels_learned == count + 1
    assert read_profile(profile.with_name("me-2.npz")).labels_learned == 2
    assert "me-2.npz" in caplog.text


def test_only_one_program_at_a_time_learns_into_a_profile(frames, profile):
    count, first = read_profile(profile).labels_learned, stage_for(profile)
    (link := profile.with_name("link.npz")).symlink_to(profile)
    with pytest.raises(ProfileError, match="another program is learning"):
        stage_for(link)
    reader = stage_for(profile, freeze=True)
    GazeStage(GazeSettings(profile=str(profile)), SCREEN, saves=False).finish()
    with pytest.raises(ProfileError, match="another program is learning"):
        reader.frozen = False
    play(first, frames[:12])
    first.finish()
    with pytest.raises(ProfileError, match="has changed since it was read"):
        reader.frozen = False
    reader.finish()
    assert stage_for(profile).labels_learned == count + 1


def test_a_run_that_learned_nothing_writes_nothing(profile):
    before = profile.read_bytes()
    stage_for(profile, replace(SCREEN, width_m=0.3)).finish()
    assert profile.read_bytes() == before


def test_a_file_that_was_put_in_the_profiles_place_is_kept_and_so_is_what_was_learned(frames, learned, tmp_path):
    stage = stage_for(tmp_path / "me.npz")
    play(stage, frames[:12])
    (tmp_path / "me.npz").write_bytes(learned[0])
    stage.finish()
    assert (tmp_path / "me.npz").read_bytes() == learned[0]
    assert read_profile(tmp_path / "me-2.npz").labels_learned == 1


@pytest.mark.parametrize("person", [0, 1], ids=["the owner", "a guest"])
@pytest.mark.parametrize("method", ["fused", "manifold", "synthesis"])
def test_a_screen_that_is_a_hair_wider_keeps_all_that_was_learned(frames, method, person):
    theirs = [(replace(eyes, person=person), labels) for eyes, labels in frames[:130]]
    same, wider = (stage_for(method=method, smoothing=False) for _ in range(2))
    play(same, theirs[:120])
    play(wider, theirs[:120])
    wider.set_screen(replace(SCREEN, width_m=SCREEN.width_m + 0.0001))
    expected, found = (play(stage, theirs[120:])[-1].gaze.point_px for stage in (same, wider))
    assert found == pytest.approx(expected, abs=15)
    assert wider.labels_learned == same.labels_learned


def test_another_screen_in_mid_run_is_adapted_to_or_leaves_the_profile_whole(frames, tmp_path, caplog):
    finer = replace(SCREEN, width_px=3840, height_px=2160)
    fused, manifold = stage_for(), stage_for(tmp_path / "me.npz", method="manifold")
    for stage in (fused, manifold):
        play(stage, frames[:240])
        stage.set_screen(finer)
    results = play(fused, [(eyes, []) for eyes, _ in frames])
    halved = [replace(each, gaze=each.gaze and replace(each.gaze, point_px=each.gaze.point_px / 2)) for each in results]
    assert errors_deg(halved).mean() < 2
    assert (manifold.labels_learned, "starts afresh" in caplog.text) == (0, True)
    play(manifold, frames[240:280])
    manifold.finish()
    assert read_profile(tmp_path / "me.npz").labels_learned >= 18


def test_the_profiles_own_screen_may_come_after_a_guess_at_it(frames, profile):
    stage = stage_for(profile, replace(SCREEN, width_m=0.3), freeze=True)
    stage.set_screen(SCREEN)
    expected = stage_for(profile, freeze=True).process(frames[0][0]).gaze.point_px
    assert stage.process(frames[0][0]).gaze.point_px == pytest.approx(expected)


@pytest.mark.parametrize("method", ["manifold", "synthesis"])
def test_a_papers_method_is_not_used_without_the_screen_that_it_learned_with(frames, tmp_path, method):
    stage = stage_for(tmp_path / "me.npz", method=method)
    play(stage, frames[:90])
    stage.finish()
    stage = stage_for(tmp_path / "me.npz", None, method=method, freeze=True)
    with pytest.raises(ProfileError, match="learned with a screen"):
        stage.process(frames[0][0])
    stage.set_screen(SCREEN)
    assert stage.process(frames[0][0]).gaze


def test_manifold_is_not_used_with_a_screen_that_it_learned_without(frames, tmp_path):
    stage, eyes = stage_for(tmp_path / "me.npz", None, method="manifold"), frames[10][0]
    stage.process(eyes)
    stage.learn(Label(eyes.stamp_ns, "target", np.array([0.1, 0.1, 0.0])))
    stage.finish()
    with pytest.raises(ProfileError, match="learned with no screen"):
        stage_for(tmp_path / "me.npz", method="manifold")


def test_a_reopened_profile_gives_the_gaze_that_it_gave_before_it_was_saved(frames, tmp_path):
    stage = stage_for(tmp_path / "me.npz", smoothing=False)
    play(stage, frames[:240])
    stage.finish()
    reopened, eyes = stage_for(tmp_path / "me.npz", smoothing=False, freeze=True), frames[249][0]
    assert reopened.process(eyes).gaze.point_px == pytest.approx(stage.process(eyes).gaze.point_px, abs=0.5)
