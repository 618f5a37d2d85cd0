"""The widget's records: requests whose query says what a page showed and what was clicked.

    ?semwum=view&id=7&site=example.org&page=/a&from=/b&holdout=0.1&links=no
    ?semwum=shown&id=7&reasons=paths,paths,popular
    ?semwum=click&id=7&page=/c&position=2

`id` is drawn for each page view. Anybody can send these, so a record leaves only numbers and
digests, and a page's URL of the kind `recorded`, which no model stores.
"""

from collections.abc import Collection
from urllib.parse import unquote_plus

import polars as pl

from semwum.core.columns import per_distinct
from semwum.logs import site_of
from semwum.traffic.pages.kinds import classify
from semwum.traffic.requests.batch import name_digests
from semwum.traffic.requests.channels import campaign_tags, referrer_kinds
from semwum.traffic.requests.schema import RECORD, REQUESTS, UNNAMED
from semwum.urls import MAX_URL_BYTES, page_key, shown_url

SCRIPT_PATH = "/widget.js"
MAX_LINKS = 100  # in one list
_MARK = r"^[^?]*\?semwum(?:[=&]|$)"  # which all the widget's requests have
_FIELDS = ["semwum", "id", "site", "page", "from", "holdout", "links", "reasons", "position"]
_HASH_SEED = 1  # keeps a recorded URL apart from the same one as a request's


def is_widget_request(urls: pl.Series) -> pl.Series:
    """Whether each logged URL is a record, or the widget's request for links."""
    return urls.str.contains(_MARK).fill_null(False)


def read_records(
    lines: pl.DataFrame, keep_params: Collection[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The valid records among some of the widget's requests, whose URL is their `query`.

    Gives the lines with the columns of `schema`, a list as a row for each of its links; and the
    `logged` text and `hash` of each page that they name.
    """
    query = pl.when(pl.col("query").str.len_bytes() <= MAX_URL_BYTES).then("query")
    fields = lines.select(
        query.str.extract(f"[?&]{name}=([^&]*)").alias(name) for name in _FIELDS
    ).pipe(_with_pages, [name.lower() for name in keep_params])
    source, share = pl.col("from"), pl.col("holdout").cast(pl.Float32, strict=False)
    is_held_out = pl.when(share > 0, share < 1).then(pl.col("links").eq_missing("no"))
    hosts = fields["from"].str.extract(r"^[\w+.-]+://([^/]+)")
    sites = fields.select(site_of(pl.col("site")).cast(pl.String)).to_series()
    tags = campaign_tags(fields["page"].fill_null(""))
    records = fields.select(
        *(pl.when(tag.is_not_null()).then(UNNAMED).alias(tag.name) for tag in tags),
        record=pl.col("semwum").cast(RECORD, strict=False),
        view_id=pl.col("id").cast(pl.UInt32, strict=False),
        url=_hash("url"),
        referrer=_hash("referrer"),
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
    records = records.drop_nulls(["record", "view_id"]).filter(is_whole)
    urls = pl.concat([fields["url"], fields["referrer"]]).drop_nulls().unique().to_frame("logged")
    return (
        records.cast({name: REQUESTS[name] for name in ("utm_source", "utm_campaign")}),
        urls.with_columns(hash=_hash("logged")),
    )


def _with_pages(fields: pl.DataFrame, keep: list[str]) -> pl.DataFrame:
    """Decode `page`, `from` and `site`, and add the pages on this site: `url` and `referrer`."""

    def decoded(values: pl.DataFrame) -> pl.DataFrame:
        texts = [text and unquote_plus(text) for text in values.to_series()]
        return pl.Series(values.columns[0], texts, pl.String).to_frame()

    def plain(values: pl.DataFrame, name: str) -> pl.DataFrame:
        urls = pl.Series(name, [_plain_url(url, keep) for url in values.to_series()], pl.String)
        return urls.set(classify(urls).is_in(["login or admin", "probe"]), None).to_frame()

    for name in ("page", "from", "site"):
        fields = per_distinct(fields, [name], decoded)
    fields = per_distinct(fields, ["page"], lambda pages: plain(pages, "url"))
    return per_distinct(fields, ["from"], lambda pages: plain(pages, "referrer"))


def _plain_url(url: str | None, keep: list[str]) -> str | None:
    """A path as its page's key spells it, so that a record cannot choose the spelling."""
    if not (url and url.startswith("/")):
        return None
    key = page_key(shown_url(url, keep, unlikely=True))
    return url if url == f"{key}/" else key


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


def _hash(column: str) -> pl.Expr:
    return pl.when(pl.col(column).is_not_null()).then(pl.col(column).hash(_HASH_SEED))
