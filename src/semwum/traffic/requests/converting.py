"""A history for a model that has only sessions, so that it can be updated like any other."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from semwum.core.arrays import Ints, Mask
from semwum.runtime.parts import Parts
from semwum.traffic.requests.batch import name_digests
from semwum.traffic.requests.history import History, distinct_urls, renumbered
from semwum.traffic.requests.schema import BLOCK_STRIDE, REQUESTS
from semwum.traffic.requests.url_table import TEMPLATES, describe_pages


def history_of_views(
    views: pl.DataFrame,
    urls: Sequence[str],
    digests: Ints,
    gone: Mask,
    host: str | None,
    dropped: Counter[str],
) -> History:
    """Views as an event table's rows, in sessions that stand as they are.

    `views` has `session`, `address`, `time`, `bytes` and `url`, an index into the pages' `urls`,
    `digests` and `gone`. A page with an empty URL is known only by its digest.
    """
    is_named, digest = pl.lit(pl.Series([bool(url) for url in urls])), pl.lit(pl.Series(digests))
    table = describe_pages(urls).with_columns(
        pl.when(is_named).then("text"),
        pl.lit(None, pl.Boolean).alias("is_read"),
        *(
            pl.when(is_named).then(name).otherwise(digest).alias(name)
            for name in ("id", "path", "folded", "key")
        ),
        *(
            pl.when(is_named).then(name).otherwise((digest % 2**32).cast(pl.UInt32)).alias(name)
            for name in TEMPLATES
        ),
    )
    site = name_digests(pl.Series([host]))[0] if host else None
    rows = views.with_columns(
        visitor="session",
        role=pl.lit("event"),
        host=site,
        order=pl.int_range(pl.len()) - BLOCK_STRIDE,  # before all that is read
    )
    # A page that had gone was served, and then missing.
    end = views["time"].drop_nulls().to_numpy().max(initial=0)
    responses = [
        pl.DataFrame({"url": np.flatnonzero(gone)}).with_columns(
            role=pl.lit("crawl"), time=end - 1 + step, status=status, order=-1
        )
        for step, status in enumerate([200, 404])
    ]
    parts = [
        part.cast({name: REQUESTS[name] for name in part.columns}) for part in [rows, *responses]
    ]
    table, places = distinct_urls(table)
    rows = pl.concat([REQUESTS.to_frame(), *parts], how="diagonal").with_columns(renumbered(places))
    return History.of(Parts.of([rows]), table, {site: host} if site and host else {}, dropped)
