import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from ambient_gaze.eyes.crop import EYE_CENTRES_M, PIXEL_M, crop_eyes
from ambient_gaze.gaze.synthesis.flow import estimate_flow
from ambient_gaze.gaze.synthesis.rectification import RECTIFIED_PX, camera_place, rectify
from ambient_gaze.gaze.synthesis.regression import sparsest_weights
from ambient_gaze.gaze.synthesis.warping import reference_shares, synthesise
from ambient_gaze.geometry.camera import Camera, Frame
from ambient_gaze.geometry.pose import FACING_CAMERA, Pose

Y, X = np.indices(RECTIFIED_PX[::-1]).astype(float)
INNER = np.s_[5:-5, 5:-5]
CROSS = np.array([[0.0, -0.2], [0.02, 0.25], [-0.2, 0.01], [0.2, 0.0]])


def texture(x, y, seed=0):
    across, down, phases = np.random.default_rng(seed).uniform(-1, 1, (3, 30, 1, 1))
    return (128 + 10 * np.sin(0.6 * (across * x + down * y) + np.pi * phases).sum(0)).astype(np.float32)


def bulge_px(x, y):
    return 0.5 + 2.0 * np.exp(-((x - 28) ** 2 + (y - 18) ** 2) / 200)


def head_at(angles_deg, position_m):
    return Pose(FACING_CAMERA @ Rotation.from_euler("ZYX", angles_deg, degrees=True).as_matrix(), np.array(position_m))


@pytest.mark.parametrize("height_m", [0.0, 0.006])
@pytest.mark.parametrize(
    ("angles_deg", "position_m"), [((20, 10, 8), (0.1, 0, 0.6)), ((-15, -12, -5), (0, 0.08, 0.45))]
)
def test_a_rectified_point_moves_only_by_its_height_times_the_cameras_place(angles_deg, position_m, height_m):
    head, camera = head_at(angles_deg, position_m), Camera.typical(1280, 720)
    spots_px = camera.project(head.apply(EYE_CENTRES_M + np.array([height_m, 0.009, 0.0045])))
    y, x = np.indices((720, 1280))
    image = sum(250 * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 12) for u, v in spots_px).astype(np.uint8)
    expected_px = np.array([27.5 + 12, 17.5 - 6]) - height_m / PIXEL_M * camera_place(head)
    spots = np.maximum(rectify(crop_eyes(Frame(0, image, camera), head)) - 130, 0)
    found_px = np.mean([np.array([(spot * X).sum(), (spot * Y).sum()]) / spot.sum() for spot in spots], axis=0)
    assert found_px == pytest.approx(expected_px, abs=0.35)


def test_a_face_in_profile_has_no_place_on_the_camera_plane():
    assert camera_place(head_at((85, 0, 0), (0, 0, 0.6))) is None


@pytest.mark.parametrize(("theta_deg", "misalignment_px"), [(0, 0.0), (90, 1.2), (215, -0.8)])
def test_a_flow_and_its_misalignment_are_recovered_despite_a_highlight(theta_deg, misalignment_px):
    cos, sin = np.cos(np.radians(theta_deg)), np.sin(np.radians(theta_deg))
    u = bulge_px(X, Y)
    default = texture(X + u * cos - misalignment_px * sin, Y + u * sin + misalignment_px * cos)
    turned = texture(X, Y)
    turned[10:13, 14:17] = 255
    flow = estimate_flow(default, turned, np.array([cos, sin]))
    assert flow.misalignment_px == pytest.approx(misalignment_px, abs=0.1)
    assert np.abs(flow.lengths_px - u)[INNER].mean() < 0.2


def test_blank_images_give_no_flow():
    blank = np.full(X.shape, 100, np.float32)
    assert estimate_flow(blank, blank, np.array([1.0, 0.0])).field_px == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("count", [1, 33])
def test_synthesis_moves_pixels_forward_along_the_flow(count):
    field_px = bulge_px(X, Y)[..., None] * [1.2, -0.9]
    originals = np.array([texture(X + field_px[..., 0], Y + field_px[..., 1], seed) for seed in range(count)])
    for seed, made in enumerate(synthesise(originals, field_px)):
        assert np.abs(made - texture(X, Y, seed))[INNER].mean() < 1.5


def test_a_move_is_the_diagonal_of_the_two_references_on_either_side_of_it():
    moves = np.random.default_rng(0).normal(0, 0.3, (50, 2))
    shares = reference_shares(moves, CROSS)
    assert shares @ CROSS == pytest.approx(moves)
    assert (shares >= 0).all()
    assert ((shares > 0).sum(1) == 2).all()


def test_missing_references_are_extrapolated_as_far_as_they_can_be():
    move = np.array([[-0.1, 0.1]])
    assert reference_shares(move, CROSS[[0, 3]]) == pytest.approx(np.array([[-0.5, -0.5]]))
    assert reference_shares(move, CROSS[[3]]) == pytest.approx(np.array([[-0.5]]))


def test_the_weights_have_the_least_l1_norm_within_the_tolerance():
    rng = np.random.default_rng(2)
    samples, tolerance = rng.normal(size=(10, 5)), 0.3
    feature = 1.8 * samples[0] - 0.8 * samples[1]
    weights, error = sparsest_weights(samples, feature, tolerance)
    signed = np.vstack([np.eye(10), -np.eye(10)])
    constraints = [
        {"type": "eq", "fun": lambda parts: (parts @ signed).sum() - 1},
        {"type": "ineq", "fun": lambda parts: tolerance**2 - ((parts @ signed @ samples - feature) ** 2).sum()},
    ]
    best = minimize(np.sum, np.full(20, 0.1), bounds=[(0, None)] * 20, constraints=constraints, tol=1e-10)
    assert weights.sum() == pytest.approx(1)
    assert error == pytest.approx(tolerance, rel=0.03)
    assert np.abs(weights).sum() == pytest.approx(best.fun, rel=0.02)
    assert weights == pytest.approx(best.x @ signed, abs=0.03)


def test_a_mix_of_samples_is_found_as_that_mix():
    samples = np.random.default_rng(4).normal(size=(33, 100))
    mix = np.zeros(33)
    mix[[2, 7, 20]] = 0.5, 0.3, 0.2
    assert sparsest_weights(samples, mix @ samples, 0.05)[0] == pytest.approx(mix, abs=0.01)
