"""Comparing recommenders on held-out sessions."""

from semwum.evaluate.comparison import compare
from semwum.evaluate.contenders import Contender, variants
from semwum.evaluate.layout import as_frame
from semwum.evaluate.metrics import Result
from semwum.evaluate.plotting import plot
from semwum.evaluate.thesis import compare_as_published

__all__ = ["Contender", "Result", "as_frame", "compare", "compare_as_published", "plot", "variants"]
