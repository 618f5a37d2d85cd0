"""Where sessions come from, and the broken links that people meet."""

from dataclasses import asdict

import polars as pl

from semwum.analysis.page_views import bounces
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Segments, Where, arrivals
from semwum.core.errors import SemwumError
from semwum.model import Model

_MEANT_TO_FAIL = "amp_preconnect_polyfill"  # AMP asks for it only to open a connection


@analysis
def sources(model: Model, by: str | None = None, where: Where = ()) -> pl.DataFrame:
    """The search engines, social sites, AI assistants, other sites and campaigns that bring visits.

    Parameters
    ----------
    model
        A model of an access log or an event table with referrers.
    by
        A facet to split by: profile, concept, channel, source, campaign, device, period or one of
        `LogSettings.facets`. Its column is added, with `other_share`, `p_value` and `difference`
        from the other segments.
    where
        Conditions that sessions must meet, such as `"device=mobile"`.

    Returns
    -------
    polars.DataFrame
        A row for each `channel` and `source`, with the most `sessions` first, and their `share`,
        `bounce_rate` and `views_per_session`. A source is a well-known one's name, such as
        `Google`, or else a host or a `utm_source`. It is null for direct visits, and `(other)` for
        all those that fewer than three people came from. By channel, there is a row for each
        channel alone.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import sources
    >>> "campaign" in sources(semwum.load("site.semwum"))["channel"]
    True
    """
    sessions = model.sessions
    rows = arrivals(model, "source").select("channel", "source").with_row_index("session")
    rows = rows.with_columns(bounce=bounces(sessions), views=sessions.lengths)
    figures = {"bounce_rate": pl.mean("bounce"), "views_per_session": pl.mean("views")}
    keys = ["channel"] if by == "channel" else ["channel", "source"]
    return Segments.of(model, None if by in keys else by, where).count(rows, keys, figures)


@analysis
def broken(model: Model) -> pl.DataFrame:
    """The missing pages and files that at least three people were led to. Scanners do not count.

    Parameters
    ----------
    model
        A model of an access log. If that has no referrers, what links to a URL is not known.

    Returns
    -------
    polars.DataFrame
        A row for each `url`, with the most `visitors` first. Its `kind` is page or file.
        `linked_from` is the public page, style sheet or other site that led most of them there, of
        this site's `linking_pages`, and `also_linked_from` lists up to four more. There are also
        its `requests`, when it was `last_seen`, and `moved_to`: the one public page whose URL ends
        in the same name, if there is one.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import broken
    >>> broken(semwum.load("site.semwum")).columns[:3]
    ['url', 'kind', 'linked_from']
    """
    if model.broken_links is None:
        raise SemwumError(
            "This model does not know of broken links. That takes an access log, such as one in "
            "Combined Log Format, and not an event table. Mine one; or, if an earlier release made "
            "the model, mine the same logs again."
        )
    schema: dict[str, type] = dict.fromkeys(["url", "kind", "linked_from"], str)
    schema |= dict.fromkeys(["linking_pages", "visitors", "requests"], int) | {"last_seen": float}
    schema["also_linked_from"] = list[str]
    links = pl.DataFrame(list(map(asdict, model.broken_links)), schema)
    links = links.filter(~pl.col("url").str.contains(_MEANT_TO_FAIL, literal=True))
    pages = model.sessions.pages
    present = pl.DataFrame({"moved_to": pages.urls}).filter(pages.recommendable)
    present = present.with_columns(name=_last_name("moved_to")).unique("name", keep="none")
    return (
        links.with_columns(name=pl.when(kind="page").then(_last_name("url")))
        .join(present, "name", "left", maintain_order="left")
        .drop("name")
        .with_columns(
            pl.when(pl.col("moved_to") != pl.col("url")).then("moved_to"),
            (pl.col("last_seen") * 1000).cast(pl.Int64).cast(pl.Datetime("ms", "UTC")),
        )
    )


def _last_name(column: str) -> pl.Expr:
    """The last segment of a URL with no query, without its ending, if that is a word."""
    name = pl.col(column).str.to_lowercase().str.extract(r"^[^?]*/([^/?.]{4,})(?:\.\w+|/)?$")
    return pl.when(name.str.contains(r"\pL"), ~name.is_in(["index", "default"])).then(name)
