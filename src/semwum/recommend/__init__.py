"""Recommenders: a file in `methods/` for each, found by `registry`, to the protocol in `base`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
