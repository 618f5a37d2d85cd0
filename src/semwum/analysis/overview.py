"""What the input held: its lines by outcome, and its sessions by length."""

import numpy as np
import polars as pl

from semwum.analysis.registry import analysis
from semwum.model import Model
from semwum.traffic import REASONS

KEPT = "kept"


@analysis
def line_outcomes(model: Model) -> pl.DataFrame:
    """What became of the lines of the input.

    Parameters
    ----------
    model
        A mined model. One made from ready sessions has no lines, and gives no rows.

    Returns
    -------
    polars.DataFrame
        A row for each `outcome`, which is `kept` or a reason to drop a line, with its `group`
        (`robot` for every sign of one), `description`, `lines` and `share` of all lines. `kept` is
        first, and then the largest group.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import line_outcomes
    >>> line_outcomes(semwum.load("site.semwum"))["outcome"].to_list()[:2]
    ['kept', 'asset']
    """
    counts = {KEPT: model.audit.kept, **model.audit.dropped} if model.audit else {}
    descriptions = {KEPT: "people viewing pages", **REASONS}
    rows = [(o, o.partition(":")[0], descriptions.get(o, ""), n) for o, n in counts.items() if n]
    schema = {"outcome": str, "group": str, "description": str, "lines": int}
    lines = pl.col("lines")
    return (
        pl.DataFrame(rows, schema, orient="row")
        .with_columns(share=lines / lines.sum())
        .sort(pl.col("outcome") != KEPT, -lines.sum().over("group"), "group", -lines, "outcome")
    )


@analysis
def session_depths(model: Model) -> pl.DataFrame:
    """How many different pages the sessions view.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each number of `pages` that occurs, fewest first, with its `sessions` and their
        `share` of all.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import session_depths
    >>> session_depths(semwum.load("site.semwum"))["pages"].to_list()[:3]
    [1, 2, 3]
    """
    pages, sessions = np.unique(model.sessions.distinct.astype(np.int64), return_counts=True)
    return pl.DataFrame({"pages": pages, "sessions": sessions, "share": sessions / sessions.sum()})
