"""The 24 feature maps of thesis 4.2.1: twelve kinds, each at a half and a quarter of the picture's size."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy import fft

from ambient_gaze.arrays import Array

ANGLES_RAD = np.radians([0, 45, 90, 135])
# Harel's Gabor filter, in pixels: the period, the Gaussian's deviation across and along the stripes, and its reach.
GABOR_PERIOD_PX, GABOR_ACROSS_PX, GABOR_ALONG_PX, GABOR_REACH_PX = np.pi, 2.0, 4.0, 13
_HALVING = np.array([1, 5, 10, 10, 5, 1], np.float32) / 32


@dataclass(frozen=True, eq=False)
class Level:
    """One level of a picture's pyramid."""

    bgr: Array  # (3, height, width) in [0, 1]
    intensity: Array  # (height, width)
    shifted: list[Array]  # the intensity, moved by a pixel in each of the four directions


def pyramid(picture: Array) -> list[Level]:
    levels = []
    image: Array = picture.astype(np.float32) / 255
    for _ in range(2):
        image = cv2.sepFilter2D(image, -1, _HALVING, _HALVING, anchor=(2, 2))
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_NEAREST)
        bgr = np.array(cv2.split(image))
        intensity = bgr.max(0)
        levels.append(Level(bgr, intensity, [_shift(intensity, angle) for angle in ANGLES_RAD]))
    return levels


def static_features(level: Level) -> dict[str, list[Array]]:
    blue, green, red = level.bgr
    return {
        "colour": [red - green, blue - (red + green) / 2],
        "intensity": [level.intensity],
        "orientation": list(fade_borders(_gabor_energy(level.intensity), GABOR_REACH_PX)),
    }


def dynamic_features(level: Level, before: Level) -> dict[str, list[Array]]:
    """Motion is the output of Reichardt detectors on the intensity, as in Harel's GBVS."""
    pairs = zip(level.shifted, before.shifted, strict=True)
    return {
        "flicker": [cv2.absdiff(level.intensity, before.intensity)],
        "motion": [cv2.absdiff(level.intensity * earlier, before.intensity * later) for later, earlier in pairs],
    }


def fade_borders(maps: Array, border: int) -> Array:
    """Ramp maps (..., rows, columns) down toward their edges, where filters see only half of their surround."""

    def ramp(length: int) -> Array:
        steps = np.arange(1, length + 1, dtype=np.float32)
        return np.minimum(np.minimum(steps, steps[::-1]) / (min(border, length // 2) + 1), 1)

    return maps * np.outer(ramp(maps.shape[-2]), ramp(maps.shape[-1]))


def _shift(image: Array, angle_rad: float) -> Array:
    height, width = image.shape
    centre = ((width - 1) / 2 + np.cos(angle_rad), (height - 1) / 2 - np.sin(angle_rad))
    return cv2.getRectSubPix(image, (width, height), centre)


def _gabor_energy(intensity: Array) -> Array:
    height, width = intensity.shape
    pad = int(1.5 * GABOR_ALONG_PX)
    rows, columns = (fft.next_fast_len(length + 2 * pad) for length in intensity.shape)
    padded = cv2.copyMakeBorder(intensity, pad, rows - height - pad, pad, columns - width - pad, cv2.BORDER_REFLECT)
    responses = fft.ifft2(fft.fft2(padded) * _gabor_spectra(rows, columns), overwrite_x=True)
    return np.abs(responses[:, pad : pad + height, pad : pad + width])


@lru_cache(8)
def _gabor_spectra(rows: int, columns: int) -> Array:
    """Each filter's even phase is the real part and its odd phase the imaginary part."""
    y, x = fft.fftfreq(rows, 1 / rows)[:, None], fft.fftfreq(columns, 1 / columns)
    cos, sin = np.cos(ANGLES_RAD)[:, None, None], np.sin(ANGLES_RAD)[:, None, None]
    across, along = x * cos + y * sin, y * cos - x * sin
    envelope = np.exp(-0.5 * ((across / GABOR_ACROSS_PX) ** 2 + (along / GABOR_ALONG_PX) ** 2))
    spectra = fft.fft2(envelope * np.exp(2j * np.pi * across / GABOR_PERIOD_PX))
    spectra[:, 0, 0] = 0
    spectra[np.abs(spectra) < 1e-6] = 0  # subnormal products are slow
    return (spectra / envelope.sum((1, 2), keepdims=True)).astype(np.complex64)
