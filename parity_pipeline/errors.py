"""The one error that bad input becomes."""


class InputError(Exception):
    """Something could not be checked. The message names the file, the place and the cause."""
