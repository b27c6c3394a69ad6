"""A random camera, and what it does to a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from ambient_gaze.arrays import Array


@dataclass(frozen=True)
class Sensor:
    pixel_m: float  # on the face
    blur_px: float
    sharpening: float
    noise: float
    exposure: float
    gamma: float
    quality: int
    denoising: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Sensor":
        poor = rng.random() < 0.2
        return cls(
            pixel_m=float(np.clip(rng.lognormal(np.log(0.0012), 0.4), 0.0005, 0.0028)),
            blur_px=rng.uniform(0.4, 1.0) if poor else rng.uniform(0.1, 0.6),
            sharpening=rng.uniform(0, 1.2) * (rng.random() < 0.4),
            noise=np.exp(rng.uniform(0, 1.4) if poor else rng.uniform(-1, 0.8)),
            exposure=np.exp(rng.uniform(np.log(45 if poor else 70), np.log(190))),
            gamma=np.exp(rng.normal(0.05, 0.2)),
            quality=int(rng.uniform(45 if poor else 65, 98)),
            denoising=rng.uniform(4, 14) * (rng.random() < 0.3),
        )

    def capture(self, grey: Array, size_px: tuple[int, int], rng: np.random.Generator) -> Array:
        """A uint8 picture of (width, height), from a sharper one in float32."""
        grey = cv2.resize(grey, size_px, interpolation=cv2.INTER_AREA)
        grey = cv2.GaussianBlur(grey, (0, 0), self.blur_px * np.exp(rng.normal(0, 0.12)))
        if rng.random() < 0.05:  # the head moved during the exposure
            grey = cv2.blur(grey, (1 + 2 * rng.integers(0, [3, 2])).tolist())
        grey = np.float32(self.exposure) * (grey / (grey.mean() + 1e-3)) ** np.float32(self.gamma)
        grey += self.noise * rng.standard_normal(grey.shape, np.float32)
        if self.denoising:
            grey = cv2.bilateralFilter(grey, 5, self.denoising, 1.5)
        image = cv2.addWeighted(grey, 1 + self.sharpening, cv2.blur(grey, (3, 3)), -self.sharpening, 0, dtype=cv2.CV_8U)
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1]
        return cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)
