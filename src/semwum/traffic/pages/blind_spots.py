"""Telling the user when a site shows many of its pages with no request."""

import numpy as np
import polars as pl

from semwum.runtime.parts import Parts
from semwum.runtime.progress import notes

_NOTED_SHARE = 1 / 6


def note_blind_spots(views: Parts, prefetches: Parts) -> None:
    """Say so if many visitors prefetch many pages, or many views are of pages never fetched.

    Returns by the back button leave no line on any site, so they are no cause for the note.
    """
    is_unfetched = pl.col("url").is_null() & pl.col("parent").is_null()
    logged = views.filter(role="request").select("sender", unfetched=is_unfetched)
    total, visitors, unfetched, ahead, prefetching = logged.sum(
        _counts, prefetches.select("visitor")
    )
    is_prefetching = ahead > _NOTED_SHARE * total and prefetching > _NOTED_SHARE * visitors
    if is_prefetching or unfetched > _NOTED_SHARE * total:
        notes.info(
            "Many of this site's pages are shown with no request: prefetched, cached or drawn by a "
            "script. Such a view counts if a later request names it, but the log cannot show one "
            "that nothing follows. To count them all, add the widget to the pages, or give an "
            "analytics export in place of the log."
        )


def _counts(views: pl.DataFrame, prefetches: pl.DataFrame) -> np.ndarray:
    visitors = views["sender"].unique()
    ahead = prefetches.filter(pl.col("visitor").is_in(visitors.implode()))["visitor"]
    return np.array(
        [len(views), len(visitors), views["unfetched"].sum(), len(ahead), ahead.n_unique()]
    )
