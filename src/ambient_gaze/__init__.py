"""Head pose and gaze from one ordinary camera."""
