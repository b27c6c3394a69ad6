"""One file for each executable. A node wraps a stage, and holds no rule of its own."""
