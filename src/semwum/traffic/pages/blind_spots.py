"""Telling the user when a site shows many of its pages with no request."""

import polars as pl

from semwum.runtime.progress import notes

_NOTED_SHARE = 1 / 6


def note_blind_spots(views: pl.DataFrame, prefetches: pl.DataFrame) -> None:
    """Say so if many visitors prefetch many pages, or many views are of pages never fetched.

    Returns by the back button leave no line on any site, so they are no cause for the note.
    """
    logged = views.filter(role="request")
    ahead = prefetches["visitor"].filter(prefetches["visitor"].is_in(logged["visitor"].implode()))
    unfetched = logged.filter(pl.col("url").is_null(), pl.col("parent").is_null())
    is_prefetching = len(ahead) > _NOTED_SHARE * len(logged)
    is_prefetching &= ahead.n_unique() > _NOTED_SHARE * logged["visitor"].n_unique()
    if is_prefetching or len(unfetched) > _NOTED_SHARE * len(logged):
        notes.info(
            "Many of this site's pages are shown with no request: prefetched, cached or drawn by a "
            "script. Such a view counts if a later request names it, but the log cannot show one "
            "that nothing follows. To count them all, add the widget to the pages, or give an "
            "analytics export in place of the log."
        )
