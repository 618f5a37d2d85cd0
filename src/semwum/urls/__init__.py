"""URLs as text: which spellings are one page, what is secret in them, and globs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
