"""Semantic web usage mining: audience profiles and page recommendations from access logs."""

import lazy_loader

# Names are imported on first use, so that `semwum --help` does not wait for NumPy.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.4.1"


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
