"""How people move: from section to section, and to and from one page."""

import numpy as np
import polars as pl

from semwum.analysis.naming import iri_of, label_of, pages_named, url_of
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Segments, Where, chosen_sessions
from semwum.core.errors import SemwumError
from semwum.model import Model, concept_steps
from semwum.traffic import MIN_VISITORS

_OUTSIDE = -1  # before a session's first view, or after its last


@analysis
def flows(
    model: Model, by: str | None = None, where: Where = (), level: int | None = None
) -> pl.DataFrame:
    """The steps from one section of the site to another that at least three people took.

    Parameters
    ----------
    model
        A mined model.
    by
        A facet to split by: profile, concept, channel, source, campaign, device, period or one of
        `LogSettings.facets`. Its column is added, with `other_share`, `p_value` and `difference`
        from the other segments.
    where
        Conditions that sessions must meet, such as `"device=mobile"`.
    level
        The level of the concepts, where the root is 1. By default the site's main sections.

    Returns
    -------
    polars.DataFrame
        A row for each `concept` and `target`, which are labels, with their IRIs: the `steps`, the
        `sessions` that take one, most first, and their `share` of all.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import flows
    >>> flows(semwum.load("site.semwum")).columns[:4]
    ['concept', 'target', 'steps', 'sessions']
    """
    hierarchy, steps = model.hierarchy, concept_steps(model, level).rename({"concept": "from"})
    counts = Segments.of(model, by, where).count(
        steps, ["from", "target"], {"steps": pl.len()}, shared=True
    )
    counts = counts.rename({"concept": "began_in"}, strict=False).rename({"from": "concept"})
    return counts.with_columns(
        name(hierarchy, end) for name in (label_of, iri_of) for end in ("concept", "target")
    )


@analysis
def page_paths(model: Model, page: str, length: int = 2, where: Where = ()) -> pl.DataFrame:
    """The paths by which at least three people came to a page, or went on from it.

    Parameters
    ----------
    model, where
        As for `flows`.
    page
        A URL, a glob or a concept. Steps among several pages that it covers are left out.
    length
        The most pages in a path.

    Returns
    -------
    polars.DataFrame
        A row for each `direction`, which is `to` or `from`, and list of public `pages` in viewing
        order. An empty list means that the session began or ended there. `sessions` take the path,
        which is this `share` of those that view the page.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import page_paths
    >>> paths = page_paths(semwum.load("site.semwum"), "/courses/", length=1)
    >>> ["/"] in paths.filter(direction="to")["pages"].to_list()
    True
    """
    if length < 1:
        raise SemwumError("A path has at least one page. Give `length=` as 1 or more.")
    sessions, is_wanted = model.sessions, pages_named(model, page)
    merged = np.where(is_wanted[sessions.views], len(sessions.pages), sessions.views)
    moved = (np.diff(merged, prepend=-1) != 0) | (np.diff(sessions.rows, prepend=-1) != 0)
    moved &= chosen_sessions(model, where)[sessions.rows]
    views, rows = sessions.views[moved], sessions.rows[moved]
    at = np.flatnonzero(is_wanted[views])
    visits = pl.DataFrame({"session": rows[at], "visitor": sessions.visitors[rows[at]]})
    views, rows = np.append(views, _OUTSIDE), np.append(rows, _OUTSIDE)

    found = []
    for direction, sign in (("to", -1), ("from", 1)):
        around = {}
        for distance in range(1, min(length, int(sessions.lengths.max())) + 1):
            there = np.clip(at + sign * distance, -1, len(views) - 1)
            near = pl.Series(views[there]).set(pl.Series(rows[there] != rows[at]), None)
            around[str(distance)] = near
            paths = visits.with_columns(**around)
            if distance == 1:
                ends = paths.filter(near.is_null()).with_columns(pages=pl.lit([], pl.List(str)))
                found.append(_counted(ends, direction))
            paths = paths.with_columns(url_of(model, name) for name in around).drop_nulls()
            found.append(
                _counted(paths.with_columns(pages=pl.concat_list([*around][::sign])), direction)
            )
    return (
        pl.concat(found)
        .with_columns(share=pl.col("sessions") / visits["session"].n_unique())
        .sort(
            "direction",
            "sessions",
            pl.col("pages").list.len(),
            pl.col("pages").list.join(" "),
            descending=[True, True, False, False],
        )
    )


def _counted(paths: pl.DataFrame, direction: str) -> pl.DataFrame:
    counts = paths.group_by("pages").agg(pl.n_unique("session", "visitor"))
    return counts.filter(pl.col("visitor") >= MIN_VISITORS).select(
        direction=pl.lit(direction), pages="pages", sessions=pl.col("session").cast(pl.Int64)
    )
