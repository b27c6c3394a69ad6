import cv2
import numpy as np
import pytest

from ambient_gaze.eyes.alignment import Subspace, align, correlation_map, standardised, subpixel_peak, window_at

REGION_PX, WINDOW_PX = (46, 26), (40, 20)


def eye(iris_x_px, shift_px=(0.0, 0.0)):
    """A smooth picture, moved exactly."""
    y, x = np.indices(REGION_PX[::-1]) - np.array([12.5 + shift_px[1], 22.5 + shift_px[0]])[:, None, None]
    opening = np.exp(-(((x / 15) ** 2 + (y / 6) ** 2) ** 2))
    return (110 + opening * (110 - 200 * np.exp(-((x - iris_x_px) ** 2 + y**2) / 30))).astype(np.float32)


@pytest.fixture(scope="module")
def subspace():
    return Subspace.spanning(standardised(np.array([window_at(eye(x), WINDOW_PX) for x in range(-6, 7)])), 6)


@pytest.mark.parametrize("shift_px", [(0, 0), (0.4, -0.3), (-1.7, 1.2), (2.2, 0.5)])
def test_a_shift_is_found_to_a_fraction_of_a_pixel_whatever_the_light(subspace, shift_px):
    found = align(0.6 * eye(2.5, shift_px) + 20, WINDOW_PX, subspace)
    assert found.offset_px == pytest.approx(shift_px, abs=0.15)
    assert found.vector @ standardised(window_at(eye(2.5), WINDOW_PX)) > 0.998
    assert found.correlation > 0.99


def test_the_map_holds_each_windows_correlation_with_its_reconstruction(subspace):
    image = eye(1.0) + np.random.default_rng(0).normal(0, 10, REGION_PX[::-1]).astype(np.float32)
    correlations = correlation_map(image, WINDOW_PX, subspace)
    assert correlations.shape == (7, 7)
    for (top, left), value in np.ndenumerate(correlations):
        vector = standardised(image[top : top + 20, left : left + 40])
        rebuilt = subspace.mean + subspace.coefficients(vector) @ subspace.basis
        assert value == pytest.approx(np.corrcoef(vector, rebuilt)[0, 1], abs=1e-4)


def test_the_top_of_a_tilted_paraboloid_is_exact():
    y, x = np.indices((5, 7)) - np.array([1.8, 3.3])[:, None, None]
    peak_px, height = subpixel_peak(0.9 - 0.02 * x**2 - 0.03 * y**2 + 0.015 * x * y)
    assert (*peak_px, height) == pytest.approx((3.3, 1.8, 0.9))


def test_a_blank_image_correlates_with_nothing(subspace):
    found = align(np.full(REGION_PX[::-1], 112, np.uint8), WINDOW_PX, subspace)
    assert found.correlation == pytest.approx(0)
    assert np.isfinite(found.vector).all()


def test_a_subspace_is_the_principal_components():
    vectors = standardised(np.random.default_rng(1).normal(size=(12, 5, 8)))
    _, components = cv2.PCACompute(vectors, None, maxComponents=4)
    assert np.abs(Subspace.spanning(vectors, 4).basis @ components.T) == pytest.approx(np.eye(4), abs=1e-3)
