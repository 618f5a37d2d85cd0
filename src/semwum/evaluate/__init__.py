"""Comparing recommenders on held-out sessions.

`comparison` splits the sessions, `protocols` makes test cases of the held-out ones, `runs` asks
each method about them, and `metrics` sums up. `tables` and `plotting` show the results.
"""

from semwum.evaluate.comparison import compare
from semwum.evaluate.grid import variants
from semwum.evaluate.metrics import Result
from semwum.evaluate.plotting import plot
from semwum.evaluate.tables import as_frame, caption, tabulate, verdict
from semwum.evaluate.thesis import compare_as_published

__all__ = [
    "Result",
    "as_frame",
    "caption",
    "compare",
    "compare_as_published",
    "plot",
    "tabulate",
    "variants",
    "verdict",
]
