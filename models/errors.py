"""The error that is the user's to fix."""


class InputError(ValueError):
    """Bad input. The message names the place and the cause, and is shown without a traceback."""
