"""How each session began: its channel, source, campaign and device. Rare values are pooled."""

import polars as pl

from semwum.columns import first_of
from semwum.logs import IP
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.requests.channels import referrer_kinds
from semwum.urls import holds_secret

POOLED = "(other)"
CHANNELS = {
    "campaign": "a link with campaign tags, such as utm_source",
    "AI assistant": "a link in an AI assistant's answer",
    "search": "a search engine",
    "social": "a social site",
    "continued": "a link on this site, after a pause that ended the session before",
    "other site": "a link on any other site",
    "direct": "no referrer: typed, a bookmark, or a link in an app or an e-mail",
}
# The endings of private networks' names, from RFC 6762 and its appendix G, and RFC 8375.
_INTERNAL_HOST = r"\.(?:local|localhost|intranet|internal|private|corp|home|lan|home\.arpa)$"
_ORIGIN = ("url", "came_from", "referrer_kind", "referrer_host", "utm_source", "utm_campaign")


def with_entries(views: pl.DataFrame, is_excluded: pl.Expr, gap: float) -> pl.DataFrame:
    """Views by visitor and time, with what would be lost by leaving the excluded ones out.

    A view after an excluded one has, as its `entry`, how the whole visit began. A view before an
    excluded one `went_on`. A pause of over `gap` seconds ends a visit.
    """
    is_same = [pl.col(name).eq_missing(pl.col(name).shift()) for name in ("visitor", "session")]
    is_soon = pl.col("session").is_not_null() | (pl.col("time").diff() <= gap)
    continues = pl.all_horizontal(*is_same, is_soon).fill_null(False)
    own = pl.struct(name for name in _ORIGIN if name in views)
    return views.with_columns(
        entry=pl.when(continues & is_excluded.shift())
        .then(own.first().over((~continues).cum_sum()))
        .otherwise(own),
        went_on=pl.col("went_on") | (continues & is_excluded).shift(-1, fill_value=False),
    )


def as_entered(views: pl.DataFrame) -> pl.DataFrame:
    """The views with the referrer and tags of their `entry`, if they have one."""
    return views.with_columns(pl.col("entry").struct.unnest()) if "entry" in views else views


def describe_arrivals(
    firsts: pl.DataFrame, names: dict[int, str], site: int | None
) -> pl.DataFrame:
    """The `channel`, `source`, `campaign` and `device` of sessions, given their first views.

    A value is null where the log does not show it. `names` spells the digests of hosts and tags.
    """
    kind, tag, host = pl.col("referrer_kind"), pl.col("utm_source"), pl.col("referrer_host")
    tags = pl.DataFrame({"digest": firsts["utm_source"].drop_nulls().unique()})
    kinds = referrer_kinds(
        pl.Series([names.get(digest) for digest in tags["digest"]], dtype=pl.String)
    )
    # Assistants tag their links with their own host, and often send no referrer.
    by_assistant = tag.is_in(tags["digest"].filter(kinds == "assistant").implode())
    is_restored = pl.col("url").is_null() & kind.is_null()
    is_own = is_restored | (host == site if site else pl.col("came_from").is_not_null())
    cases = {
        "AI assistant": by_assistant | ((kind == "assistant") & tag.is_null()),
        "continued": is_own,
        "campaign": tag.is_not_null(),
        "search": kind == "search",
        "social": kind == "social",
        "other site": kind == "link",
        "direct": kind == "none",
    }
    channel = pl.col("channel")
    return (
        firsts.with_columns(channel=first_of(cases, pl.String()))
        .with_columns(origin=pl.when(channel != "continued").then(pl.coalesce(tag, host)))
        .with_columns(pl.when(channel != "continued").then("utm_campaign"))
        .pipe(
            lambda rows: rows.select(
                channel,
                source=_named(rows, "origin", names),
                campaign=_named(rows, "utm_campaign", names),
                device=pl.col("device").cast(pl.String),
            )
        )
    )


def public_names(views: pl.DataFrame, column: str, names: dict[int, str]) -> dict[int, str]:
    """A column's hosts or tags that enough people share, and that are no private names."""
    people = views.drop_nulls(column).group_by(column).agg(pl.n_unique("person"))
    shared = [
        one for one in people.filter(pl.col("person") >= MIN_VISITORS)[column] if one in names
    ]
    spelled = pl.Series([names[one] for one in shared], dtype=pl.String)
    is_private = spelled.str.contains(rf"^\[?{IP}\]?$|{_INTERNAL_HOST}")
    return {
        digest: names[digest]
        for digest, private in zip(shared, is_private, strict=True)
        if not (private or holds_secret(names[digest]))
    }


def _named(rows: pl.DataFrame, column: str, names: dict[int, str]) -> pl.Expr:
    shown = pl.col(column).replace_strict(
        public_names(rows, column, names), default=POOLED, return_dtype=pl.String
    )
    return pl.when(pl.col(column).is_not_null()).then(shown)
