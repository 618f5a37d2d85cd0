"""Views, entries, exits and time, for pages and for concepts."""

import numpy as np
import polars as pl

from semwum.analysis.naming import iri_of, label_of, titles_of, url_of
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Segments, Where, chosen_sessions
from semwum.analysis.significance import rate_differences
from semwum.core.arrays import Mask
from semwum.model import Model, sections
from semwum.sessions import Sessions

_FIGURES = {
    "views": pl.len(),
    "entries": pl.sum("entry"),
    "exits": pl.sum("exit"),
    "seconds": pl.median("seconds"),
}


@analysis
def pages(model: Model, by: str | None = None, where: Where = ()) -> pl.DataFrame:
    """How much each public page is viewed, and how often sessions begin and end on it.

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

    Returns
    -------
    polars.DataFrame
        A row for each viewed `page`, most viewed first: its `title`, `views`, `entries` and
        `exits`, the median `seconds` to the next view, and the `sessions` that view it, with their
        `share` of all.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import pages
    >>> pages(semwum.load("site.semwum"), where="profile=1")["page"][0]
    '/admissions/'
    """
    sessions = model.sessions
    views = _views(sessions).filter(sessions.pages.public[sessions.views])
    counts = _most_viewed_first(Segments.of(model, by, where).count(views, ["page"], _FIGURES), by)
    counts.insert_column(counts.columns.index("page") + 1, titles_of(model, counts["page"]))
    return counts.with_columns(url_of(model, "page"))


@analysis
def concept_traffic(
    model: Model, by: str | None = None, where: Where = (), level: int | None = None
) -> pl.DataFrame:
    """The figures of `pages` for the site's sections. Private pages count too.

    Parameters
    ----------
    model, by, where
        As for `pages`.
    level
        The level of the concepts, where the root is 1. By default the site's main sections.

    Returns
    -------
    polars.DataFrame
        A row for each `concept`, which is a label, with its `concept_iri`. A page under several
        counts for each.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import concept_traffic
    >>> "Teaching" in concept_traffic(semwum.load("site.semwum"))["concept"]
    True
    """
    hierarchy = model.hierarchy
    held, concepts = sections(hierarchy, level).nonzero()
    members = pl.DataFrame({"page": held, "section": concepts}).cast(pl.Int32)
    views = _views(model.sessions).join(members, "page")
    counts = Segments.of(model, by, where).count(views, ["section"], _FIGURES)
    counts = counts.rename({"concept": "began_in"}, strict=False).rename({"section": "concept"})
    return _most_viewed_first(counts, by and counts.columns[0]).with_columns(
        label_of(hierarchy, "concept"), iri_of(hierarchy, "concept")
    )


@analysis
def landing_pages(model: Model, where: Where = ()) -> pl.DataFrame:
    """The pages on which sessions begin, and whether unusually many go no further.

    Parameters
    ----------
    model, where
        As for `pages`.

    Returns
    -------
    polars.DataFrame
        A row for each public `page`, most `entries` first. `bounces` open no other page or file,
        which is the `bounce_rate`. `difference` is `more` or `fewer` if that is clearly unlike
        the `other_rate` of all other entries, by the corrected `p_value`.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import landing_pages
    >>> landing_pages(semwum.load("site.semwum"))["page"][0]
    '/'
    """
    sessions, chosen = model.sessions, chosen_sessions(model, where)
    firsts = sessions.views[sessions.offsets[:-1]][chosen]
    is_bounce, visitors = bounces(sessions)[chosen], sessions.visitors[chosen]
    return (
        rate_differences(firsts, len(sessions.pages), is_bounce, visitors)
        .rename({"item": "page", "units": "entries", "hits": "bounces", "rate": "bounce_rate"})
        .with_columns(url_of(model, "page"))
        .filter(pl.col("page").is_not_null(), pl.col("entries") > 0)
        .sort("entries", "page", descending=[True, False])
    )


def bounces(sessions: Sessions) -> Mask:
    """The sessions that view one page, however often, and open no file or excluded page."""
    views, starts = sessions.views, sessions.offsets[:-1]
    is_single = np.minimum.reduceat(views, starts) == np.maximum.reduceat(views, starts)
    return is_single if sessions.went_on is None else is_single & ~sessions.went_on


def _views(sessions: Sessions) -> pl.DataFrame:
    changes = np.zeros(len(sessions.views) + 1, bool)
    changes[sessions.offsets] = True
    return pl.DataFrame(
        {
            "session": sessions.rows,
            "page": sessions.views.astype(np.int32),
            "seconds": pl.Series(sessions.seconds, dtype=pl.Float64).fill_nan(None),
            "entry": changes[:-1],
            "exit": changes[1:],
        }
    )


def _most_viewed_first(counts: pl.DataFrame, by: str | None) -> pl.DataFrame:
    return counts.sort(*[by] if by else [], -pl.col("views"), maintain_order=True)
