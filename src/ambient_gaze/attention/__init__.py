"""Fixations and regions of interest."""
