"""Guided calibration: what to show and when to take a label. Time comes from the camera's frames."""
