"""The widget's records: requests whose query says what a page showed and what was clicked.

    ?semwum=view&id=7&site=example.org&page=/a&from=/b&holdout=0.1&links=no
    ?semwum=shown&id=7&reasons=paths,paths,popular
    ?semwum=click&id=7&page=/c&position=2

`id` is drawn for each page view. Anybody can send these, so a record leaves only numbers and
digests, and a page's URL of the kind `recorded`, which no model stores.
"""

from collections.abc import Callable, Collection
from urllib.parse import unquote_plus

import polars as pl

from semwum.core.columns import for_chosen
from semwum.logs import site_of
from semwum.traffic.pages.kinds import classify
from semwum.traffic.requests.batch import Batch, name_digests
from semwum.traffic.requests.channels import campaign_tags, referrer_kinds
from semwum.traffic.requests.schema import RECORD, REQUESTS, UNNAMED
from semwum.urls import MAX_URL_BYTES, page_key, shown_url

SCRIPT_PATH = "/widget.js"
MAX_LINKS = 100  # in one list
_MARK = r"^[^?]*\?semwum(?:[=&]|$)"  # which all the widget's requests have
_FIELDS = ["semwum", "id", "site", "page", "from", "holdout", "links", "reasons", "position"]


def is_widget_request(urls: pl.Series) -> pl.Series:
    """Whether each logged URL is a record, or the widget's request for links."""
    is_marked = urls.str.contains("?semwum", literal=True)
    is_widget = for_chosen(urls, is_marked, lambda some: some.str.contains(_MARK))
    return is_widget.fill_null(False)


def read_records(lines: pl.DataFrame, keep_params: Collection[str], batch: Batch) -> pl.DataFrame:
    """The valid records among some of the widget's requests, whose URL is their `query`.

    A list gives a row for each of its links. The pages that they name are noted in the batch.
    """
    query = pl.when(pl.col("query").str.len_bytes() <= MAX_URL_BYTES).then("query")
    fields = lines.select(query.str.extract(f"[?&]{name}=([^&]*)").alias(name) for name in _FIELDS)
    fields = fields.with_columns(_each(unquote_plus, one) for one in fields["page", "from", "site"])
    keep = [name.lower() for name in keep_params]
    source, share = pl.col("from"), pl.col("holdout").cast(pl.Float32, strict=False)
    is_held_out = pl.when(share > 0, share < 1).then(pl.col("links").eq_missing("no"))
    hosts = fields["from"].str.extract(r"^[\w+.-]+://([^/]+)")
    sites = fields.select(site_of(pl.col("site")).cast(pl.String)).to_series()
    tags, unnamed = campaign_tags(fields["page"]), pl.lit(UNNAMED, pl.UInt32)
    records = fields.select(
        *(pl.when(tag.is_not_null()).then(unnamed).alias(tag.name) for tag in tags),
        record=pl.col("semwum").cast(RECORD, strict=False),
        view_id=pl.col("id").cast(pl.UInt32, strict=False),
        url=batch.url_hashes(_pages(fields["page"], keep), is_recorded=True),
        referrer=batch.url_hashes(_pages(fields["from"], keep), is_recorded=True),
        referrer_kind=pl.when(source.is_null() | (source == ""))
        .then(pl.lit("none", REQUESTS["referrer_kind"]))
        .otherwise(referrer_kinds(hosts)),
        referrer_host=pl.when(sites.is_not_null()).then(name_digests(sites)),
        holdout=pl.when(is_held_out.is_not_null()).then(share),
        held_out=is_held_out,
        position=pl.col("position").cast(pl.UInt8, strict=False),
        reason=pl.col("reasons").str.split(",").list.head(MAX_LINKS),
    )
    records = _with_a_row_for_each_link(lines.drop("query").hstack(records))
    is_whole = pl.col("url").is_not_null() | (pl.col("record") == "shown")
    return records.drop_nulls(["record", "view_id"]).filter(is_whole)


def _each(function: Callable[[str], str], texts: pl.Series) -> pl.Series:
    """A function of each text, called once for each distinct one."""
    return texts.replace({text: function(text) for text in texts.drop_nulls().unique()})


def _pages(urls: pl.Series, keep: list[str]) -> pl.Series:
    """The paths on this site as their keys spell them, so that no record chooses a spelling."""

    def plain(url: str) -> str:
        key = page_key(shown_url(url, keep, unlikely=True))
        return url if url == f"{key}/" else key

    pages = for_chosen(urls, urls.str.starts_with("/"), lambda paths: _each(plain, paths))
    return pages.set(classify(pages).is_in(["login or admin", "probe"]), None)


def _with_a_row_for_each_link(records: pl.DataFrame) -> pl.DataFrame:
    """Give each link of a list its `position`, and the digest of its kind of reason, `evidence`."""
    is_list = pl.col("record").eq_missing("shown")
    links = (
        records.filter(is_list, pl.col("reason").is_not_null())
        .with_columns(position=pl.int_ranges(1, pl.col("reason").list.len() + 1, dtype=pl.UInt8))
        .explode("position", "reason")
    )
    links = links.with_columns(evidence=name_digests(links["reason"].str.head(32)))
    return pl.concat(
        [records.filter(~is_list).drop("reason"), links.drop("reason")], how="diagonal"
    )
