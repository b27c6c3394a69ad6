"""Commands that rebuild the shipped models. Run them from the root of the repository, with `python -m`."""
