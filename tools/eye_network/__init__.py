"""Renders eyes, trains the eye network on them and exports it."""
