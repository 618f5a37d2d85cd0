"""What decides whether a page may be named."""

from enum import IntEnum

MIN_VISITORS = 3


class Access(IntEnum):
    """A page's standing, beside its number of visitors. Model files store these numbers."""

    BY_VISITORS = 0  # public once MIN_VISITORS people have viewed it
    ALLOWED = 1  # the user, or the site itself, says that it is public
    RESTRICTED = 2  # the log or its URL shows that it is private; a hierarchy may still list it
    NEVER = 3  # the user says that it is never to be named
