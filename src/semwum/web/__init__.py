"""Showing a model: the offline `report`, the HTTP `server`, and the `widget` for a site."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
