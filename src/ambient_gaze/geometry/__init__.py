"""Cameras, screens and poses."""
