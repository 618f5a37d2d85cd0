"""Requests in, people's page views out: who is a person, what is a page, and what is public."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
