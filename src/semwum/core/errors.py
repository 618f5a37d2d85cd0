"""The one exception that users are meant to see."""


class SemwumError(Exception):
    """A mistake in the input or the settings. The message gives the cause and the remedy.

    Examples
    --------
    >>> import semwum
    >>> try:
    ...     semwum.LogSettings(date_order="ymd")
    ... except semwum.SemwumError as error:
    ...     print(error)
    The date order 'ymd' is unknown. Give dmy or mdy.
    """
