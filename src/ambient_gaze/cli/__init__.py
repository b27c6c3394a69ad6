"""The ambient-gaze command."""
