"""The attention stage on made-up gaze."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.transform import Rotation

from ambient_gaze.attention.regions import format_regions, parse_regions, read_regions
from ambient_gaze.attention.settings import AttentionSettings
from ambient_gaze.attention.stage import AttentionStage
from ambient_gaze.errors import InputError
from ambient_gaze.eyes.blinks import EyeState
from ambient_gaze.gaze.estimator import Gaze
from ambient_gaze.geometry.pose import Pose, unit
from ambient_gaze.geometry.screen import Screen

SCREEN = Screen(1920, 1080, 0.48, 0.27)
EYES_M = np.array([0.0, 0.0, 1.0])
FRAME_NS = 33_333_333
PAIR = """
left: {shape: sphere, centre_m: [-0.1, 0, 0], radius_m: 0.03}
right: {shape: sphere, centre_m: [0.1, 0, 0], radius_m: 0.03}
"""
LEFT, RIGHT, AWAY = (-0.1, 0, 0), (0.1, 0, 0), (0, 0.6, 0)
BLINK, HIDDEN, NO_FACE = EyeState.BLINKING, EyeState.HIDDEN, None


def look(at_m, deviation_deg=1.5, frame=0, eyes_m=EYES_M):
    direction = unit(np.array(at_m) - eyes_m)
    across = np.eye(3) - np.outer(direction, direction)
    return Gaze(frame * FRAME_NS, eyes_m, direction, np.radians(deviation_deg) ** 2 * across)


def stage_with(text, screen=None, **values):
    stage = AttentionStage(AttentionSettings(**values), screen)
    stage.set_regions(parse_regions(text, "test"))
    return stage


def chances(stage, gaze):
    return stage.process(gaze.stamp_ns, gaze).probabilities


def play(stage, *stretches):
    """Each stretch is what is looked at, and for how many frames."""
    steps = [at for at, frames in stretches for _ in range(frames)]
    return [
        stage.process(frame * FRAME_NS, None, at)
        if at in (BLINK, HIDDEN, NO_FACE)
        else stage.process(frame * FRAME_NS, look(at, frame=frame), EyeState.OPEN)
        for frame, at in enumerate(steps)
    ]


def events(results, *kinds):
    found = [event for result in results for event in result.events if event.kind in kinds]
    return [(e.kind, e.region, round(e.start_ns / FRAME_NS), round(e.end_ns / FRAME_NS)) for e in found]


@pytest.mark.parametrize("aside_deg", [0, 2, 4, 7])
def test_the_chance_of_hitting_a_sphere_is_the_noncentral_chi_square(aside_deg):
    stage = stage_with("ball: {shape: sphere, radius_m: 0.05}", region_pull_deg=0)
    expected = stats.ncx2.cdf((np.degrees(np.arcsin(0.05)) / 2) ** 2, 2, (aside_deg / 2) ** 2 + 1e-9)
    gaze = look((np.tan(np.radians(aside_deg)), 0, 0), 2.0)
    assert chances(stage, gaze)["ball"] == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("tilt_deg", [0, 25, -30])
def test_the_chance_of_a_rectangle_agrees_with_random_rays_on_a_tilted_screen(tilt_deg):
    text = "button: {shape: rectangle, left_px: 1200, top_px: 300, width_px: 300, height_px: 160}"
    pose = SCREEN.pose(tilt_deg)
    eyes_m = pose.apply(np.array([0.2, 0.1, -0.6]))
    gaze = look(pose.apply(SCREEN.to_metres(np.array([1250.0, 330.0]))), 2.0, eyes_m=eyes_m)
    rays = np.random.default_rng(0).multivariate_normal(gaze.direction, gaze.direction_covariance, 20_000)
    x, y = SCREEN.hit_px(pose, eyes_m, rays).T
    expected = np.mean((x > 1200) & (x < 1500) & (y > 300) & (y < 460))
    result = stage_with(text, SCREEN, region_pull_deg=0).process(0, gaze, screen_pose=pose)
    assert result.probabilities["button"] == pytest.approx(expected, abs=0.03)


def test_on_the_screen_the_points_own_covariance_counts():
    text = "button: {shape: rectangle, left_px: 800, top_px: 0, width_px: 200, height_px: 1080}"
    point_px = np.array([950.0, 540.0])
    ray = look(SCREEN.pose().apply(SCREEN.to_metres(point_px)), 6.0)
    gaze = replace(ray, point_px=point_px, covariance_px2=50.0**2 * np.eye(2))
    expected = stats.norm.cdf(1) - stats.norm.cdf(-3)
    assert chances(stage_with(text, SCREEN, region_pull_deg=0), gaze)["button"] == pytest.approx(expected, abs=0.02)


def test_a_tiny_region_has_the_odds_that_bayes_gives():
    odds = 20**2 * stats.multivariate_normal(cov=3.0**2 * np.eye(2)).pdf([4, 0])
    gaze = look((np.tan(np.radians(4)), 0, 0), 3.0)
    stage = stage_with("pin: {shape: sphere, radius_m: 0.0001}")
    assert chances(stage, gaze)["pin"] == pytest.approx(odds / (1 + odds), abs=0.06)


def test_a_vaguer_gaze_is_less_sure_of_eye_contact():
    stage = AttentionStage(AttentionSettings(), None)
    sure = [chances(stage, look((0, 0, 0), deviation))["camera"] for deviation in (1, 3, 6, 15)]
    assert sure == sorted(sure, reverse=True)
    assert sure[0] > 0.95 and sure[-1] < 0.4
    assert chances(stage, look((0, 0, 2)))["camera"] == 0


def test_a_region_hides_those_behind_it_but_not_those_inside_it():
    cup = "cup: {shape: sphere, radius_m: 0.05}\n"
    wall = "wall: {shape: box, centre_m: [0, 0, 0.5], size_m: [1, 1, 0.1]}"
    shelf = "shelf: {shape: box, size_m: [1, 1, 0.4]}"
    assert chances(stage_with(cup + wall), look((0, 0, 0)))["wall"] == pytest.approx(1)
    assert chances(stage_with(shelf + "\n" + cup), look((0, 0, 0)))["cup"] > 0.95


def test_a_button_takes_from_the_window_that_it_is_in_what_falls_on_it():
    text = """
    window: {shape: rectangle, left_px: 0, top_px: 0, width_px: 1920, height_px: 1080}
    button: {shape: rectangle, left_px: 900, top_px: 500, width_px: 120, height_px: 80}
    """
    for point_px, expected in (([960, 540], "button"), ([300, 540], "window")):
        at_m = SCREEN.pose().apply(SCREEN.to_metres(np.array(point_px)))
        found = chances(stage_with(text, SCREEN), look(at_m, 0.2))
        assert found[expected] > 0.9
        assert found["button"] + found["window"] == pytest.approx(1)


@pytest.mark.parametrize("deviation_px", [40, 150, 400])
@pytest.mark.parametrize(
    ("region", "half_px"),
    [
        ("{shape: rectangle, left_px: 860, top_px: 470, width_px: 200, height_px: 140}", (100, 70)),
        ("{shape: rectangle, left_px: 950, top_px: 535, width_px: 20, height_px: 10}", (10, 5)),
        ("{shape: box, frame: screen, centre_m: [0.24, 0.135, 0], size_m: [0.05, 0.035, 0.001]}", (100, 70)),
    ],
)
def test_an_area_of_a_screen_gets_only_its_share_of_the_gaussian(region, half_px, deviation_px):
    aside_px = np.array([deviation_px / 2, 0])
    point_px = SCREEN.size_px / 2 + aside_px
    ray = look(SCREEN.pose().apply(SCREEN.to_metres(point_px)))
    gaze = replace(ray, point_px=point_px, covariance_px2=deviation_px**2 * np.eye(2))
    spread = stats.norm(aside_px, deviation_px)
    expected = np.prod(spread.cdf(half_px) - spread.cdf(np.negative(half_px)))
    assert chances(stage_with(f"area: {region}", SCREEN), gaze)["area"] == pytest.approx(expected, abs=0.03)


def test_eye_contact_is_found_beside_a_screen():
    assert chances(AttentionStage(AttentionSettings(), SCREEN), look((0, 0, 0), 3.0))["camera"] > 0.8


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(-3, 3)] * 3), st.tuples(*[st.floats(-1, 1)] * 3))
def test_a_turned_box_in_another_frame_is_where_that_frame_puts_it(turn, shift_m):
    stage = stage_with("rod: {shape: box, frame: arm, centre_m: [0, 0, 1], size_m: [1, .1, .1], rpy_deg: [0, 0, 90]}")
    arm = Pose(Rotation.from_rotvec(turn).as_matrix(), np.array(shift_m))
    along, across = (look(arm.apply(np.array(at)), 0.3, eyes_m=arm.position_m) for at in ([0, 0.4, 1], [0.4, 0, 1]))
    assert stage.scene.unplaced == ["rod"]
    stage.place("arm", arm)
    assert (chances(stage, along)["rod"], chances(stage, across)["rod"]) == pytest.approx((1, 0), abs=0.01)
    stage.place("arm", None)
    assert chances(stage, along)["rod"] == 0


def test_a_visit_gives_enter_dwell_and_leave():
    results = play(stage_with(PAIR), (LEFT, 40), (RIGHT, 10), (AWAY, 10))
    assert events(results, "enter", "dwell", "leave") == [
        ("enter", "left", 0, 2),
        ("dwell", "left", 0, 25),
        ("leave", "left", 0, 40),
        ("enter", "right", 40, 42),
        ("leave", "right", 40, 50),
    ]
    assert results[30].dwell_s == pytest.approx(1.0)
    assert (results[-1].region, results[-1].dwell_s, results[-1].probability) == ("", 0, 1)


def test_attention_does_not_flicker_on_a_border():
    text = PAIR.replace("0.1,", "0.03,")
    results = play(stage_with(text), ((-0.03, 0, 0), 5), *[((0.006, 0, 0), 5), ((-0.006, 0, 0), 5)] * 4)
    assert any(result.probabilities["right"] > 0.55 for result in results)
    assert {result.region for result in results[2:]} == {"left"}


def test_a_stray_frame_a_blink_and_a_short_dropout_break_neither_visit_nor_fixation():
    stage = stage_with(PAIR)
    results = play(stage, (LEFT, 9), (RIGHT, 1), (LEFT, 5), (BLINK, 5), (LEFT, 5), (NO_FACE, 5), (LEFT, 5))
    assert events(results, "blink", "leave", "fixation") == [("blink", "left", 15, 20)]
    assert [(event.kind, round(event.duration_s * 30)) for event in stage.finish()] == [("fixation", 34), ("leave", 34)]


@pytest.mark.parametrize("gone", [NO_FACE, BLINK])
def test_attention_ends_when_the_person_leaves_or_keeps_the_eyes_shut(gone):
    results = play(stage_with(PAIR), (LEFT, 10), (gone, 60), (AWAY, 2))
    assert events(results, "leave", "dwell", "blink") == [("leave", "left", 0, 9)]
    assert results[40].region == "" and results[40].probabilities["left"] == 0


def test_hidden_eyes_end_what_is_under_way_and_covering_them_is_no_blink():
    results = play(stage_with(PAIR), (LEFT, 10), (BLINK, 2), (HIDDEN, 6), (BLINK, 2), (LEFT, 5), (BLINK, 3), (LEFT, 1))
    assert events(results[12:13], "fixation", "leave") == [("fixation", "left", 0, 9), ("leave", "left", 0, 9)]
    assert not any(result.events or result.region for result in results[13:20])
    assert events(results, "enter", "blink") == [
        *(("enter", "left", 0, 2), ("enter", "left", 20, 22), ("blink", "left", 25, 28))
    ]


def test_fixations_are_cut_at_saccades_and_a_glance_is_none():
    results = play(stage_with(PAIR), (LEFT, 8), ((0, 0, 0), 2), (RIGHT, 8), (AWAY, 8), (LEFT, 2))
    expected = [("fixation", "left", 0, 7), ("fixation", "right", 10, 17), ("fixation", "", 18, 25)]
    assert events(results, "fixation") == expected


def test_a_head_that_moves_while_the_eyes_hold_on_makes_one_fixation():
    stage = stage_with(PAIR)
    for frame in range(60):
        gaze = look(LEFT, frame=frame, eyes_m=EYES_M + np.array([0.004 * frame, 0, 0]))
        assert not events([stage.process(gaze.stamp_ns, gaze)], "fixation")
    assert stage.finish()[0].duration_s == pytest.approx(59 / 30)


def test_time_that_runs_backwards_ends_the_visit():
    stage = stage_with(PAIR)
    play(stage, (LEFT, 20))
    assert events(play(stage, (LEFT, 4)), "enter", "leave") == [("leave", "left", 0, 19), ("enter", "left", 0, 2)]


def test_a_gaze_that_is_not_a_number_counts_as_none():
    assert chances(stage_with(PAIR), look((np.nan, 0, 0))) == {"left": 0, "right": 0}


def test_removing_the_attended_region_ends_the_visit():
    stage = stage_with(PAIR)
    play(stage, (LEFT, 10))
    stage.set_regions({})
    result = stage.process(10 * FRAME_NS, look(LEFT, frame=10))
    assert result.region == "" and events([result], "leave") == [("leave", "left", 0, 10)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_region_names_stay_text_however_the_file_was_saved(tmp_path, encoding):
    names = ["no", "007", "Tür"]
    path = tmp_path / "regions.yaml"
    path.write_text("".join(f"{name}: {{shape: sphere, radius_m: 5e-2}}\r\n" for name in names), encoding)
    regions = read_regions(path)
    assert list(regions) == names and regions["no"].radius_m == 0.05
    assert parse_regions(format_regions(regions), "test") == regions


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: {shape: cone}", "'a': needs a `shape`"),
        ("a: {shape: sphere, radius_m: -1}", "'a': radius_m"),
        ("a: {shape: sphere, radius_m: 1, centre_m: [0, nan, 0]}", "'a': centre_m"),
        ("a: {shape: sphere, radius_m: 1, center_m: [0, 0, 0]}", "'a': center_m"),
        ("a: {shape: camera}\na: {shape: camera}", "more than one region is named 'a'"),
        ("- shape: camera", "expected names"),
        ("a: {shape: camera", "not valid YAML"),
        ("".join(f"r{n}: {{shape: camera}}\n" for n in range(1001)), "limit of 1000"),
        ("a: {shape: rectangle, left_px: 0.5, top_px: 0, width_px: 0.5, height_px: 1}", "'a'.*fractions"),
        ("r: {shape: camera}\n" * 220_000, "limit of 1 MiB"),
        ("a: [" + "0," * 400_000 + "]", "limit of 100,000 values"),
        ("[" * 900_000, "50 levels|nesting depth"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_regions_are_refused_in_one_line(text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse_regions(text, "test")
    assert "\n" not in str(caught.value)


def test_a_visit_ends_when_the_person_changes_and_not_for_a_frame_with_no_face():
    stage = stage_with(PAIR)
    people = [0] * 8 + [None] + [0] * 3 + [None] + [1] * 8
    results = [
        stage.process(frame * FRAME_NS, None if person is None else look(LEFT, frame=frame), person=person)
        for frame, person in enumerate(people)
    ]
    assert events(results, "enter", "leave") == [
        ("enter", "left", 0, 2),
        ("leave", "left", 0, 11),
        ("enter", "left", 13, 15),
    ]
    assert events(results, "fixation") == [("fixation", "left", 0, 11)]
