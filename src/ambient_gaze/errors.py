"""Errors that a user can mend. Each message is one line that names the cause and the mend."""


class AmbientGazeError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(AmbientGazeError):
    """A file, message or setting cannot be used."""


class ProfileError(AmbientGazeError):
    """A profile cannot be read or written."""


class ModelError(AmbientGazeError):
    """A network's file is missing or damaged."""
