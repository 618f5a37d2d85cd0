"""How each session began: its channel, source, campaign and device. Rare values are pooled."""

import polars as pl

from semwum.core.columns import first_of
from semwum.logs import BROWSER, FACET, IP
from semwum.runtime.parts import Parts
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.requests.channels import known_source, source_name
from semwum.traffic.visitors.people import count_people
from semwum.urls import holds_secret

POOLED = "(other)"
FACETS = ("profile", "concept", "channel", "source", "campaign", "device", "period")
CHANNELS = {
    "campaign": "a link with campaign tags, such as utm_source",
    "AI assistant": "a link in an AI assistant's answer",
    "search": "a search engine",
    "social": "a social site",
    "other site": "a link on any other site",
    "direct": "no referrer: typed, a bookmark, or a link in an app or an e-mail",
}
_FIGURES = (  # the other columns of the answers that a facet splits
    *("page", "title", "target", "steps", "sessions", "share", "views", "entries", "exits"),
    *("seconds", "reached", "value", "difference"),
)
# The endings of private networks' names, from RFC 6762 and its appendix G, and RFC 8375.
_INTERNAL_HOST = r"\.(?:local|localhost|intranet|internal|private|corp|home|lan|home\.arpa)$"
_URL_PATH = r"(?:^|[\s:=]|\.[a-z]{2,}(?::\d+)?)/[^\s/]"  # which may be a private page's
_PRIVATE_NAME = rf"^\[?{IP}\]?$|{_INTERNAL_HOST}|^{BROWSER}|{_URL_PATH}"
_ORIGIN = (
    *("url", "is_public", "came_from"),
    *("referrer_kind", "referrer_host", "utm_source", "utm_campaign"),
)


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


def with_redirected_tags(requests: pl.DataFrame) -> pl.DataFrame:
    """Linked requests, where the `landing` of a redirect has the tags that the redirect dropped."""
    for name in ("utm_source", "utm_campaign"):
        tagged = requests.select("landing", name).drop_nulls().unique("landing", keep="first")
        carried = requests[name].clear(len(requests)).scatter(tagged["landing"], tagged[name])
        requests = requests.with_columns(pl.col(name).fill_null(carried))
    return requests


def as_entered(views: pl.LazyFrame) -> pl.LazyFrame:
    """The views with the URL, referrer and tags of their `entry`, if they have one."""
    has_entry = "entry" in views.collect_schema()
    return views.with_columns(pl.col("entry").struct.unnest()) if has_entry else views


def describe_arrivals(firsts: Parts, names: dict[int, str], site: int | None) -> Parts:
    """The `channel`, `source`, `campaign`, `device` and facets of sessions, by their first views.

    A value is null where the log does not show it. `names` spells the digests of hosts and tags.
    A session whose entry `is_hidden` helps no value to be named.
    """
    kind, tag, host = pl.col("referrer_kind"), pl.col("utm_source"), pl.col("referrer_host")
    sources = {digest: known_source(name) for digest, name in names.items()}
    # Assistants tag their links with their own name, and often send no referrer.
    by_assistant = tag.is_in([d for d, one in sources.items() if one and one.kind == "assistant"])
    is_restored = pl.col("url").is_null() & kind.is_null()
    is_linked = pl.col("came_from").is_not_null() | (host == pl.col("host"))
    is_own = is_restored | (host == site if site else is_linked)
    cases = {
        "AI assistant": by_assistant | ((kind == "assistant") & tag.is_null()),
        "continued": is_own,
        "campaign": tag.is_not_null() | pl.col("utm_campaign").is_not_null(),
        "search": kind == "search",
        "social": kind == "social",
        "other site": kind == "link",
        "direct": kind == "none",
    }
    is_new = pl.col("channel") != "continued"
    rows = firsts.with_columns(channel=first_of(cases, pl.Enum(sorted(cases))))
    rows = rows.with_columns(
        source=pl.when(is_new).then(pl.coalesce(tag, host)),
        campaign=pl.when(is_new).then("utm_campaign"),
    )
    return rows.select(
        "channel",
        source=_pooled(rows, "source", {d: source_name(name) for d, name in names.items()}),
        campaign=_pooled(rows, "campaign", names),
        device="device",
        **{_facet_name(name): _pooled(rows, name, names) for name in facet_columns(rows.blank())},
    )


def facet_columns(views: pl.DataFrame) -> list[str]:
    return [name for name in views.columns if name.startswith(FACET)]


def _facet_name(column: str) -> str:
    """What `by=` calls a table's column. A name that answers already use gets an ending."""
    name = column.removeprefix(FACET)
    return f"{name}_column" if name in (*FACETS, *_FIGURES) else name


def public_names(rows: Parts, column: str, names: dict[int, str]) -> dict[int, str]:
    """A column's hosts or tags that enough people share, and that are no private names.

    Digests that have one name count together.
    """
    spelled = pl.DataFrame(
        [list(names), list(names.values())], {"digest": pl.UInt32, "name": pl.String}
    )
    spelled = spelled.with_columns(number=pl.col("name").rank("dense"))
    number = pl.col(column).replace_strict(spelled["digest"], spelled["number"], default=None)
    counts = count_people(
        rows.filter(pl.col(column).is_not_null()).with_columns(number=number), "number"
    )
    shared = spelled.join(counts.filter(pl.col("people") >= MIN_VISITORS), "number")
    return dict(shared.filter(~are_private(shared["name"]))["digest", "name"].rows())


def are_private(names: pl.Series) -> pl.Series:
    """Whether each is an address, an internal host or an agent, or holds a secret or a URL."""
    secrets = [name for name in names.drop_nulls().unique() if holds_secret(name)]
    return (names.str.contains(_PRIVATE_NAME) | names.is_in(secrets)).fill_null(False)


def listed_names(names: dict[int, str]) -> dict[int, str]:
    """The hosts and tags of well-known sources, which tell nothing of whoever came from them."""
    return {digest: name for digest, name in names.items() if known_source(name)}


def _pooled(rows: Parts, column: str, names: dict[int, str]) -> pl.Expr:
    """A column of digests spelled out, with POOLED for those that are not public."""
    public = public_names(rows.filter(~pl.col("is_hidden")), column, names)
    values = pl.Enum(sorted({POOLED, *public.values()}))
    shown = pl.col(column).replace_strict(public, default=POOLED, return_dtype=pl.String)
    return pl.when(pl.col(column).is_not_null()).then(shown.cast(values))
