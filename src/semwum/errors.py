"""The one exception that users are meant to see."""


class SemwumError(Exception):
    """A mistake in the input or the settings. The message gives the cause and the remedy."""
