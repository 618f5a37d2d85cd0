"""The one reader of users' tables, and the one writer: CSV, TSV, Parquet and JSON Lines."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
