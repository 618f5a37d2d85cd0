"""Pages that were deleted or moved by the log's end."""

import polars as pl

from semwum.traffic.requests.schema import MISSING, REDIRECTED, SERVED

_FAILURES_IN_A_ROW = 4
_ROUTINE_PAGES = 3  # that were served again after a redirect, and a third of all redirected


def gone_pages(responses: pl.DataFrame) -> pl.Series:
    """The pages that were missing or redirecting after they were last served.

    `responses` has the `page`, `url`, `time` and `status` of GETs and HEADs, and whether a redirect
    `redirected_away`. A page that also failed in between must have failed several times since.
    Where redirects are routine, as from HTTP to HTTPS, one counts only if it led elsewhere.
    """
    status, time = pl.col("status"), pl.col("time")
    served = responses.filter(status.is_in(SERVED))
    last = served.group_by("page").agg(last=time.max())
    failed = responses.filter(status.is_in([*MISSING, *REDIRECTED]))
    # A spelling that was never served, such as `/a` for `/a/`, says nothing of its page.
    failed = failed.filter(pl.col("url").is_in(served["url"].unique().implode())).join(last, "page")
    since, is_redirect = time > pl.col("last"), status.is_in(REDIRECTED)
    redirected = failed.filter(is_redirect).group_by("page").agg(again=(~since).any())["again"]
    is_routine = redirected.sum() >= max(_ROUTINE_PAGES, len(redirected) / 3)
    if is_routine or len(redirected) >= max(2 * _ROUTINE_PAGES, len(last) / 2):
        failed = failed.filter(~is_redirect | pl.col("redirected_away"))
    pages = failed.group_by("page").agg(gone=since.all() | (since.sum() >= _FAILURES_IN_A_ROW))
    return pages.filter("gone")["page"]
