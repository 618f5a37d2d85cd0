"""Semantic web usage mining: audience profiles and page recommendations from access logs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semwum.errors import SemwumError

if TYPE_CHECKING:
    from semwum.hierarchy import Hierarchy
    from semwum.logs import LogSettings
    from semwum.model import Model, load, mine, update
    from semwum.profiles import Profile, RfscSettings
    from semwum.recommend import Recommendation
    from semwum.sessions import Sessions
    from semwum.workers import scheduler

__all__ = [
    "Hierarchy",
    "LogSettings",
    "Model",
    "Profile",
    "Recommendation",
    "RfscSettings",
    "SemwumError",
    "Sessions",
    "load",
    "mine",
    "scheduler",
    "update",
]
_HOMES = ("workers", "logs", "sessions", "hierarchy", "profiles", "recommend", "model")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `semwum --help` does not wait for NumPy."""
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"semwum.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'semwum' has no attribute {name!r}")
