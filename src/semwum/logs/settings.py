"""Every choice in reading logs and event tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LogSettings:
    log_format: str | None = None  # an Apache LogFormat or nginx log_format string
    host: str | None = None  # the site to keep; None is the one that people viewed most
    include: tuple[str, ...] = ()  # globs; if there are any, only their pages are kept
    exclude: tuple[str, ...] = ()
    gap_minutes: float = 10
    session_minutes: float = 30
