import numpy as np
import pytest
from simulated_gazer import FRAME_NS, SCREEN, Gazer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct

from ambient_gaze.datatypes.maps import SaliencyMap
from ambient_gaze.eyes.crop import from_angles, to_angles
from ambient_gaze.gaze.fused import thinning
from ambient_gaze.gaze.fused.aiming import OFF_SCREEN_DENSITY, drawn_to_screen_px
from ambient_gaze.gaze.fused.appearance import VIEWS, Folding
from ambient_gaze.gaze.fused.desks import Desk
from ambient_gaze.gaze.fused.features import GROUPS, describe_sample
from ambient_gaze.gaze.fused.kernel import AMPLITUDES, Kernel
from ambient_gaze.gaze.fused.model import Model
from ambient_gaze.gaze.fused.placement import Placement, placement_jacobian
from ambient_gaze.gaze.fused.posterior import DOUBT_FACTOR, NOISE_FACTOR
from ambient_gaze.gaze.fused.smoothing import Smoother
from ambient_gaze.gaze.fused.table import join, stack
from ambient_gaze.gaze.fused.watching import MAP_COLUMNS, MAP_ROWS, tilt
from ambient_gaze.geometry.pose import unit


def spread_px(gaze):
    return np.sqrt(np.trace(gaze.covariance_px2))


def test_it_estimates_from_the_first_frame_and_learns_from_a_few_clicks():
    gazer = Gazer()
    untaught_deg, coverage = gazer.trial()
    assert 3 < untaught_deg < 8
    assert coverage > 0.85
    gazer.teach(25)
    error_deg, coverage = gazer.trial()
    assert error_deg < 0.8
    assert coverage > 0.85


def test_the_ray_meets_the_screen_at_the_point():
    gazer = Gazer()
    gazer.teach(10)
    gaze = gazer.look([300, 900])[-1]
    point_m = gazer.estimator.screen_pose().apply(SCREEN.to_metres(gaze.point_px))
    assert gaze.direction == pytest.approx(unit(point_m - gaze.origin_m))
    assert gaze.direction_covariance @ gaze.direction == pytest.approx(0, abs=1e-5)


def test_3d_targets_teach_a_ray_with_no_screen():
    gazer = Gazer(screen=None)
    gazer.teach(25, "target")
    assert gazer.look([0, 0])[-1].point_px is None
    assert gazer.trial()[0] < 0.7


def test_one_click_in_five_made_looking_elsewhere_does_no_harm():
    costs_deg = []
    for seed in range(3):
        careful, careless = Gazer(seed=seed), Gazer(seed=seed)
        careful.teach(64)
        careless.teach(80, stray_share=0.2)
        costs_deg.append(careless.trial()[0] - careful.trial()[0])
    assert np.mean(costs_deg) < 0.1


def test_clicks_bunched_in_a_corner_neither_spoil_nor_displace_the_rest(monkeypatch):
    monkeypatch.setattr(thinning, "MOST_SAMPLES", 80)
    gazer = Gazer()
    gazer.teach(30)
    gazer.teach(200, within_px=[150, 100])
    error_deg, coverage = gazer.trial()
    assert error_deg < 0.8
    assert coverage > 0.85


@pytest.mark.parametrize("change", ["camera", "eyes"])
def test_it_recovers_within_a_few_clicks_of_a_change(change):
    errors_deg = []
    for gazer in (Gazer(seed=seed) for seed in range(4)):  # much depends on where five clicks happen to fall
        gazer.teach(100, frames=1)
        if change == "camera":
            gazer.screen_pose = placed([0.2, 0.08, 0, 0.05, 0, 0])
        else:
            gazer.offset_deg += [-4, 3]
        moved_deg = gazer.trial(10)[0]
        gazer.teach(5)
        errors_deg.append([moved_deg, gazer.trial(20)[0]])
    moved_deg, recovered_deg = np.mean(errors_deg, axis=0)
    assert moved_deg > 3
    assert recovered_deg < moved_deg / 3


def test_what_is_kept_stops_growing():
    gazer, sizes = Gazer(), []
    for _ in range(2):
        gazer.teach(350, frames=1)
        gazer.estimator.finish()
        sizes.append(sum(array.nbytes for array in gazer.estimator.state().values()))
    assert sizes[0] == sizes[1]
    assert gazer.trial()[0] < 0.6


def test_the_covariance_widens_for_an_unfamiliar_pose_glare_and_a_falling_lid():
    gazer = Gazer()
    gazer.head_spread = 0.02
    gazer.teach(30, "dot")
    usual_px = spread_px(gazer.look([900, 500])[-1])
    assert spread_px(gazer.look([900, 500], deviation_deg=3)[-1]) > 2 * usual_px
    assert spread_px(gazer.look([900, 500], closure=0.15)[-1]) > 2 * usual_px
    gazer.head_spread = 2.5
    gazer.move_head()
    assert spread_px(gazer.look([900, 500])[-1]) > 1.5 * usual_px


@pytest.mark.parametrize("eye", [0, 1])
def test_an_eye_that_shuts_after_learning_needs_no_new_label(eye):
    gazer = Gazer()
    gazer.teach(20)
    gazer.shut_eye = eye  # the other one alone reads 3 degrees off
    error_deg, coverage = gazer.trial(20)
    assert error_deg < 1.2
    assert coverage > 0.85


def test_an_estimate_near_the_edge_is_its_mean_given_that_most_looks_fall_on_the_screen():
    point_px, deviation_px = np.array([-20.0, 1040.0]), np.array([60.0, 40.0])
    looks_px = np.random.default_rng(0).normal(point_px, deviation_px, (200_000, 2))
    weights = OFF_SCREEN_DENSITY + ((looks_px > 0) & (looks_px < SCREEN.size_px)).all(1)
    expected_px = np.average(looks_px, axis=0, weights=weights)
    assert drawn_to_screen_px(point_px, deviation_px**2, SCREEN.size_px) == pytest.approx(expected_px, abs=0.5)
    for clear_px in np.array([[900.0, 500.0], [-300.0, 500.0]]):
        assert drawn_to_screen_px(clear_px, deviation_px**2, SCREEN.size_px) == pytest.approx(clear_px, abs=0.1)


def test_smoothing_steadies_a_fixation_and_does_not_lag_a_saccade():
    tracks = {}
    for smoothing in (True, False):
        gazer = Gazer(smoothing=smoothing)
        tracks[smoothing] = np.array([g.point_px for g in gazer.look([500, 500], 60) + gazer.look([800, 600], 1)])
    steps_px = {name: np.linalg.norm(np.diff(track[10:60], axis=0), axis=1).mean() for name, track in tracks.items()}
    assert steps_px[True] < 0.35 * steps_px[False]
    assert np.linalg.norm(tracks[True][60] - tracks[False][60]) < 5


def test_a_saccade_smaller_than_the_networks_doubt_passes_at_once_if_the_readings_are_steady():
    smoother, rng, noise_rad2 = Smoother(), np.random.default_rng(0), np.radians([3.0, 3.0]) ** 2
    for frame, true_deg in enumerate([0.0] * 30 + [2.5]):
        seen = from_angles(np.radians(true_deg + rng.normal(0, 0.1, 2)))
        steady = smoother.update(frame * FRAME_NS, np.array([0, 0, 0.6]), seen, noise_rad2)
    assert np.degrees(to_angles(steady)) == pytest.approx(2.5, abs=0.3)


def test_the_same_frames_and_labels_give_the_very_same_gaze():
    gazers = [Gazer() for _ in range(3)]
    for gazer in gazers:
        gazer.teach(12)
    assert len({gazer.look([400, 300])[-1].point_px.tobytes() for gazer in gazers}) == 1


def test_a_live_estimator_ends_where_an_offline_one_does():
    live, offline = Gazer(live=True), Gazer()
    for gazer in (live, offline):
        gazer.teach(30)
        gazer.estimator.finish()
    assert live.look([400, 300])[-1].point_px == pytest.approx(offline.look([400, 300])[-1].point_px, abs=6)


def blobs(gazer, centres_px):
    grid = np.stack(np.meshgrid(np.arange(64) * 30 + 15, np.arange(36) * 30 + 15), -1)
    values = sum(np.exp(-((grid - centre) ** 2).sum(-1) / (2 * 60**2)) for centre in centres_px)
    return SaliencyMap(gazer.stamp_ns, (values / values.max()).astype(np.float32))


def view(gazer, pictures, watching=True, fixed=None):
    """Each picture has three salient spots, and is looked at for four fixations."""
    for _ in range(pictures):
        gazer.move_head()
        spots_px = [gazer.rng.uniform(150, SCREEN.size_px - 150) for _ in range(3)]
        saliency = fixed or blobs(gazer, spots_px)
        for fixation in range(4):
            point_px = spots_px[fixation % 3] + gazer.rng.normal(0, 30, 2) if watching else gazer.somewhere()
            for reading in [gazer.reading(point_px) for _ in range(7)]:
                gazer.estimator.estimate(reading)
                gazer.estimator.watch(reading, saliency)
    gazer.estimator.finish()


def test_watching_alone_teaches_it_and_adds_to_clicks():
    watcher, clicker, both = Gazer(), Gazer(), Gazer()
    view(watcher, 30)
    clicker.teach(3)
    both.teach(3)
    view(both, 30)
    assert watcher.trial()[0] < 1.0
    assert both.trial()[0] < min(clicker.trial()[0], 1.0)


@pytest.mark.parametrize("screen", ["ignored", "static", "blank"])
def test_a_screen_that_says_nothing_of_the_eyes_spoils_nothing(screen):
    gazer = Gazer()
    gazer.teach(12)
    before_deg = gazer.trial()[0]
    fixed = {"static": blobs(gazer, [[300, 300]]), "blank": SaliencyMap(0, np.zeros((36, 64), np.float32))}
    view(gazer, 40, watching=False, fixed=fixed.get(screen))
    assert not gazer.estimator.state()["samples/watched"].any()
    assert gazer.trial()[0] < before_deg + 0.15


def test_the_posterior_and_its_left_out_misses_are_those_of_scikit_learn():
    gazer = Gazer(screen=None)
    gazer.teach(15, "target")
    learned = Model.restored(gazer.estimator.state() | {"samples/since_rad2": np.zeros(15)}, None, gazer.read)
    samples, posterior = learned.samples, learned.solved()
    row = describe_sample(gazer.reading([700, 200]).eyes, gazer.read, tries_each_eye=False)
    both = join(samples, stack([row]))
    features = Folding(samples).features(both["appearance"], both["is_read"]).astype(float)
    usual = Kernel(samples | {"has_moved": np.zeros(15, bool)}).usual_variances
    for axis, log_variances in enumerate(learned.log_variances):
        variances = dict(zip(AMPLITUDES, usual[axis] * np.exp(log_variances), strict=True))
        trends = features[axis] @ features[axis, :15].T
        parts = {name: both["terms"][:, axis, part] for name, part in GROUPS.items()}
        parts |= {name: features[axis][:, view] for name, view in VIEWS.items()}
        parts["asymmetry"] = features[1 - axis]
        parts["trends"] = trends * np.linalg.norm(features[axis, :15]) / np.linalg.norm(trends[:15])
        inputs = np.hstack([part * variances[name] ** 0.5 for name, part in parts.items()])
        misses = (posterior.label_angles_rad - samples["angles_rad"])[:, axis]
        noise = samples["label_rad2"][:, axis] / samples["weight"] + variances["noise"] * samples["noise_rad2"][:, axis]

        def predict(known, asked, inputs=inputs, misses=misses, noise=noise):
            process = GaussianProcessRegressor(DotProduct(0, "fixed"), alpha=noise[known], optimizer=None)
            return np.ravel(process.fit(inputs[known], misses[known]).predict(inputs[[asked]], return_std=True))

        mean, deviation = predict(np.arange(15), 15)
        prediction = posterior.predict(row)
        assert prediction.angles_rad[axis] - row["angles_rad"][axis] == pytest.approx(mean, abs=1e-6)
        frame_rad2 = variances["noise"] * row["noise_rad2"][axis]
        assert prediction.variance_rad2[axis] == pytest.approx(
            DOUBT_FACTOR * deviation**2 + NOISE_FACTOR * frame_rad2, rel=1e-3
        )
        left_out = predict(np.arange(1, 15), 0)[0]
        assert posterior.left_out_miss_rad[0, axis] == pytest.approx(misses[0] - left_out, abs=1e-6)


def placed(numbers):
    return Placement(SCREEN, Desk(), np.array(numbers, float)).pose


def test_the_placements_jacobian_matches_finite_differences():
    point_m, per_metre = np.array([0.1, 0.2, 0]), np.random.default_rng(0).normal(size=(2, 3))
    start_m = placed(np.zeros(6)).apply(point_m)
    differences = [per_metre @ (placed(step).apply(point_m) - start_m) / 1e-7 for step in 1e-7 * np.eye(6)]
    assert placement_jacobian(per_metre, start_m) == pytest.approx(np.transpose(differences), abs=1e-5)


def test_a_gaussian_times_a_gaussian_map_has_the_textbook_moments():
    x, y = np.meshgrid((np.arange(MAP_COLUMNS) + 0.5) * 40, (np.arange(MAP_ROWS) + 0.5) * 40)
    saliency = np.exp(-((x - 1000) ** 2 + (y - 500) ** 2) / (2 * 60**2))
    _, shift_px, variance_px2 = tilt(saliency[None], SCREEN, np.array([[900.0, 550]]), np.full((1, 2), 80.0**2))
    assert shift_px[0] == pytest.approx(np.array([100, -50]) * 0.64, rel=1e-3)
    assert variance_px2[0] == pytest.approx(48**2, rel=1e-3)
