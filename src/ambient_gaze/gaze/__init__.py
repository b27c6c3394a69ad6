"""Gaze estimators and their profiles."""
