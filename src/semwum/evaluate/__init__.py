"""Comparing recommenders, and `audiences`, on held-out sessions.

`comparison` calls the others. `inputs` reads the sessions, `splits` divides them, and `protocols`
makes test cases of the held-out ones. `runs` trains each method, with options from `tuning`,
`answering` asks it about the cases, and `metrics` sums up. `tables` and `plotting` show that.
"""

from semwum.evaluate.audiences import AudienceScore, compare_audiences
from semwum.evaluate.comparison import compare
from semwum.evaluate.grid import variants
from semwum.evaluate.metrics import Result
from semwum.evaluate.plotting import plot
from semwum.evaluate.tables import as_frame, caption, tabulate, verdict
from semwum.evaluate.thesis import compare_as_published

__all__ = [
    "AudienceScore",
    "Result",
    "as_frame",
    "caption",
    "compare",
    "compare_as_published",
    "compare_audiences",
    "plot",
    "tabulate",
    "variants",
    "verdict",
]
