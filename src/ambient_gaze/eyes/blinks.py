"""Tells a blink from open eyes."""

from ambient_gaze.eyes.reading import Reading


class BlinkDetector:
    def update(self, reading: Reading) -> bool:
        return reading.closure > 0.6
