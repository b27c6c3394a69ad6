import cv2
import numpy as np
import pytest
from saliency_scenes import ground, peak, with_disc
from scipy.io import loadmat

from ambient_gaze.saliency import chains
from ambient_gaze.saliency.features import dynamic_features, static_features
from ambient_gaze.saliency.gbvs import Gbvs, master_map


def distance_weights(shape, width):
    cells = np.indices(shape).reshape(2, -1).T
    return np.exp(-((cells[:, None] - cells) ** 2).sum(2) / (2 * (width * np.mean(shape)) ** 2))


def iterated(edge_weights):
    """The equilibrium as the thesis finds it: by running the chain, here for 2^20 steps."""
    steps = np.linalg.matrix_power(edge_weights / edge_weights.sum(1, keepdims=True), 2**20)
    return steps.mean(0)


@pytest.mark.parametrize("shape", [(9, 16), (13, 7), (18, 32)])
def test_closed_forms_equal_the_iterated_chains(shape):
    features = np.random.default_rng(1).normal(size=(2, *shape)).astype(np.float32) ** 3
    activations = chains.activate(features)
    for feature, activation, normalised in zip(features, activations, chains.normalise(activations), strict=True):
        differences = np.abs(np.subtract.outer(feature.ravel(), feature.ravel()))
        assert activation.ravel() == pytest.approx(iterated(distance_weights(shape, 0.15) * differences), rel=1e-3)
        expected = iterated(distance_weights(shape, 0.06) * activation.ravel())
        assert normalised.ravel() == pytest.approx(expected, rel=1e-3)


def test_a_flat_feature_is_not_salient():
    assert not chains.normalise(chains.activate(np.full((1, 18, 32), 0.3, np.float32))).any()


def test_there_are_24_feature_maps():
    levels = Gbvs(ground()).levels
    kinds = [static_features(level) | dynamic_features(level, level) for level in levels]
    assert sum(len(maps) for kind in kinds for maps in kind.values()) == 24


@pytest.mark.parametrize(("channel", "colour"), [("colour", (40, 40, 120)), ("intensity", (250, 250, 250))])
def test_an_odd_disc_stands_out_in_its_channel(channel, colour):
    channels = Gbvs(with_disc(ground(), 0.75, 0.3, colour)).static_channels()
    assert peak(channels[channel]) == pytest.approx((0.75, 0.3), abs=0.05)


def test_an_odd_orientation_stands_out():
    y, x = np.indices((360, 640))
    across = np.where(np.hypot(x - 200, y - 220) < 45, x, y)
    stripes = (128 + 80 * np.sin(across / 3)).astype(np.uint8)[..., None].repeat(3, 2)
    assert peak(Gbvs(stripes).static_channels()["orientation"]) == pytest.approx((200 / 640, 220 / 360), abs=0.07)


def test_flicker_and_motion_pick_the_disc_that_moves():
    before, after = (Gbvs(with_disc(with_disc(ground(), 0.7, 0.5), x, 0.5)) for x in (0.25, 0.26))
    for values in after.dynamic_channels(before).values():
        assert peak(values) == pytest.approx((0.255, 0.5), abs=0.06)


@pytest.mark.parametrize(
    ("name", "picture", "previous"),
    [(f"sample{n}", f"{n}", None) for n in range(1, 6)]
    + [(f"seq0{n}_{used}", f"seq/0{n}", f"seq/0{n - 1}") for n in (86, 87, 88) for used in ("IF", "M", "DIOFM")],
)
def test_maps_correlate_with_harels(shared_data, name, picture, previous):
    folder = shared_data / "saliency" / "gbvs"
    reference = loadmat(folder / "maps" / f"{name}.mat", simplify_cells=True)
    gbvs = Gbvs(cv2.imread(str(folder / "pictures" / f"{picture}.jpg")))
    channels = gbvs.static_channels()
    if previous:
        channels |= gbvs.dynamic_channels(Gbvs(cv2.imread(str(folder / "pictures" / f"{previous}.jpg"))))
    ours = master_map(channels[kind.replace("dklcolor", "colour")] for kind in np.atleast_1d(reference["types"]))
    assert np.corrcoef(ours.ravel(), reference["master_map"].ravel())[0, 1] > 0.9
