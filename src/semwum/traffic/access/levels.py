"""What decides whether a page may be named."""

from enum import IntEnum

MIN_VISITORS = 3


class Access(IntEnum):
    """A page's standing, beside its number of visitors. Model files store these numbers."""

    BY_VISITORS = 0  # public while MIN_VISITORS people have viewed it
    ALLOWED = 1  # the user, or the site itself, says that it is public
    RESTRICTED = 2  # nothing proves that it is public; a hierarchy may still list it
    NEVER = 3  # the user says that it is never to be named
    PROVEN = 4  # the log proves that strangers can read it, however few viewed it
