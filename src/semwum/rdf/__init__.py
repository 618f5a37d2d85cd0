"""Safe reading, writing and querying of RDF, and the terms of the semwum vocabulary."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
