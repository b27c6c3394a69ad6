"""Gaze learned from watching alone, with a still head (Sugano 2010, chapter 4)."""
