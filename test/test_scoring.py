"""The figures of an evaluation, on signals whose answers are known."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ambient_gaze.datatypes.label import Label
from ambient_gaze.evaluation.plan import combinations
from ambient_gaze.evaluation.scoring import head_errors, precision_deg, score_gaze, true_points
from ambient_gaze.files.track_table import HEAD_POSITION, HEAD_QUATERNION, NUMBER_COLUMNS
from ambient_gaze.geometry.pose import FACING_CAMERA, unit


def test_precision_of_white_noise_is_not_spoilt_by_saccades_or_gaps():
    angles_deg = np.random.default_rng(0).normal(0, 0.1, (20_000, 2)) + np.arange(20_000)[:, None] // 2000 % 2 * 10
    angles_deg[5000:5100] = np.nan
    directions = unit(np.c_[np.radians(angles_deg), np.ones(20_000)])
    rms_deg, deviation_deg = precision_deg(np.arange(20_000) / 500, directions, np.array([], int))
    assert deviation_deg == pytest.approx(0.1 * np.sqrt(2), rel=0.04)
    assert rms_deg == pytest.approx(0.2, rel=0.04)


def test_a_target_is_scored_by_its_angle_from_the_ray():
    frames = {name: np.zeros(1) for name in NUMBER_COLUMNS}
    frames |= {
        name: np.array([value])
        for name, value in {"head_z": 1.0, "head_qw": 1.0, "gaze_dz": -1.0, "gaze_sd_deg": 2.0}.items()
    }
    points = true_points({}, [(0, Label(5, "target", np.array([0.1, 0, 0])))], np.array([5]))
    samples = score_gaze(frames, points, None, None)
    assert samples["error_deg"] == pytest.approx(np.degrees(np.arctan(0.1)))
    assert samples["error_mm"] == pytest.approx(100)
    assert samples["in_ellipse"] == 0  # 5.7° is beyond 2.45 deviations


def test_a_label_finds_its_frame_when_it_comes_late_or_early_in_a_looped_bag():
    stamps_ns = np.tile(np.arange(1, 11), 2) * 10**8
    came_after_and_stamp = [(8, 3), (1, 5), (17, 4), (9, 40)]
    labels = [(index, Label(tenths * 10**8, "click", np.zeros(2))) for index, tenths in came_after_and_stamp]
    assert true_points({}, labels, stamps_ns).frames.tolist() == [2, 4, 13]


def test_head_error_leaves_out_the_neutral_pose_and_the_scale_only():
    true = Rotation.from_matrix(FACING_CAMERA) * Rotation.from_euler("z", [[-10], [10]], degrees=True)
    found = true * Rotation.from_euler("z", [[1], [-1]], degrees=True) * Rotation.from_euler("y", 4, degrees=True)
    true_m = np.array([[0, 0, 0.5], [0.1, 0, 0.7]])
    values = np.c_[1.1 * (true_m + np.array([0.002, 0, 0])), found.as_quat()]
    frames = dict(zip(HEAD_POSITION + HEAD_QUATERNION, values.T, strict=True), face=np.ones(2))
    errors = head_errors(frames, np.c_[true_m, true.as_quat()])
    assert list(errors.values()) == pytest.approx([1, 0, 0, 2, 0, 0, 4, 1.1], abs=1e-6)


def test_variants_are_every_combination():
    variants = combinations({}, {"method": ["fused", "manifold"], "smoothing": ["true", "false"]})
    assert len(variants) == 4
    assert variants["manifold smoothing=false"] == {"method": "manifold", "smoothing": "false"}
