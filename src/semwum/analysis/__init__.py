"""Questions about a site. Each is a function that takes a model and returns a Polars frame.

Frames name pages by URL, concepts by IRI and profiles by id, and name only public pages. Every
function marked `@analysis` in a module here is exported, and is listed in `ANALYSES`.
"""

from importlib import import_module
from pkgutil import iter_modules

from semwum.analysis.registry import ANALYSES, Analysis
from semwum.analysis.revision import write_revision

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

__all__ = ["ANALYSES", "write_revision"]
__all__ += ANALYSES


def __getattr__(name: str) -> Analysis:
    if name not in ANALYSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return ANALYSES[name]


def __dir__() -> list[str]:
    return __all__
