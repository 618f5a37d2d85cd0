"""Pages that were deleted or moved by the log's end."""

import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.requests.schema import MISSING, REDIRECTED, SERVED

_FAILURES_IN_A_ROW = 4
_ROUTINE_PAGES = 3  # that were served again after a redirect, and a third of all redirected


def gone_pages(responses: Parts) -> pl.Series:
    """The pages that were missing or redirecting after they were last served.

    `responses` has the `page`, `url`, `time` and `status` of GETs and HEADs, and whether a redirect
    `redirected_away`. A page that also failed in between must have failed several times since.
    Where redirects are routine, as from HTTP to HTTPS, one counts only if it led elsewhere.
    """
    status, time = pl.col("status"), pl.col("time")
    served = responses.filter(status.is_in(SERVED)).aggregate(["url", "page"], time.max())
    pages, served = served["page"].n_unique(), served.select("url", last=time.max().over("page"))
    # A spelling that was never served, such as `/a` for `/a/`, says nothing of its page.
    failed = responses.filter(status.is_in([*MISSING, *REDIRECTED])).pipe(
        lambda rows: rows.join(served.lazy(), "url")
    )
    since, is_redirect = time > pl.col("last"), status.is_in(REDIRECTED)
    counts = failed.with_columns(redirect=is_redirect).sums(
        "page", "redirected_away", "redirect", since=since, before=~since
    )
    redirected = counts.filter("redirect").group_by("page").agg(again=pl.sum("before") > 0)["again"]
    is_routine = redirected.sum() >= max(_ROUTINE_PAGES, len(redirected) / 3)
    if is_routine or len(redirected) >= max(2 * _ROUTINE_PAGES, pages / 2):
        counts = counts.filter(~pl.col("redirect") | pl.col("redirected_away"))
    is_gone = (pl.sum("before") == 0) | (pl.sum("since") >= _FAILURES_IN_A_ROW)
    return counts.group_by("page").agg(gone=is_gone).filter("gone")["page"]
