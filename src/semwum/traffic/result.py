"""What judging a history gives, and what may be kept or shown of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from semwum.logs import LogSettings
from semwum.runtime.parts import Parts
from semwum.traffic.arrivals import as_entered, describe_arrivals, listed_names, public_names
from semwum.traffic.broken import broken_links, missing_requests
from semwum.traffic.crawls import crawler_requests
from semwum.traffic.pages.hosts import HostChoice
from semwum.traffic.requests.history import History, of_url
from semwum.traffic.requests.schema import UNNAMED
from semwum.traffic.requests.url_table import URLS
from semwum.traffic.tally import Tally
from semwum.traffic.views import JudgedLog


@dataclass(frozen=True)
class Traffic:
    """What people viewed, and what is known of each page.

    | Table | A row for each | Columns |
    |---|---|---|
    | `views` | view | of `schema`, no `url` if restored; `page`, `person`, and the flags below |
    | `pages` | viewed page | `digest`, `url`, `people`, `gone`, and those of `PageAccess` |
    | `urls` | spelling | those of `url_table`, with `is_page` and the text that is `shown` |

    A view's flags are `is_public`, `signed_in` and `went_on`.
    """

    views: Parts
    pages: pl.DataFrame
    urls: pl.DataFrame
    log: JudgedLog
    host: HostChoice
    rows: Parts  # the history's requests and loads, which `history_row` counts
    person: pl.Expr  # of any row
    tally: Tally  # of the history's requests that are no views
    kept: int  # the lines that are views; the other views are known from referrers or records
    history: History
    links: Parts | None  # that the widget showed, as `with_records` gives them; None with no record
    private: pl.Series  # digests of the pages, viewed or not, that no list of pages can publish
    parameters: pl.DataFrame  # the evidence on whether each query parameter names a page
    settings: LogSettings

    def aliases(self) -> pl.DataFrame:
        """The digest of each `alias` of a viewed page, such as its old URL, and of that `page`."""
        aliases = self.urls.select("alias", "page").drop_nulls().unique().sort("alias")
        return aliases.filter(pl.col("page").is_in(self.pages["digest"].implode()))

    def unsure_views(self) -> Parts:
        """The wanted pages' views, kept or dropped, that could be a person's or a robot's."""
        return self.log.unsure.filter(~self.host.is_other(), ~of_url(self.urls["excluded"]))

    def arrivals(self, firsts: Parts) -> Parts:
        """The `channel`, `source`, `campaign` and `device` of some of the views.

        A host is not named where it led to a withheld or excluded page, or if it has no domain.
        """
        names, site, host = self.history.names, self.host.digest, pl.col("referrer_host")
        is_outside = (pl.col("referrer_kind") == "link") & pl.col("came_from").is_null()
        is_outside &= host.ne_missing(site)
        dotless = [digest for digest, name in names.items() if "." not in name]
        is_private = ~pl.col("is_public") | host.is_in(dotless)
        hidden = self.urls.filter("excluded", "is_page", bool(self.settings.exclude))["page"]
        firsts = firsts.pipe(as_entered).with_columns(
            referrer_host=pl.when(is_outside, is_private).then(UNNAMED).otherwise(host),
            is_hidden=of_url(self.urls["page"].is_in(hidden.implode())).fill_null(False),
        )
        return describe_arrivals(firsts, names, site)

    @cached_property
    def broken_links(self) -> pl.DataFrame:
        """The missing URLs that people met and that may be named, with what links to them."""
        own = [*self.views.distinct("site"), self.host.digest or 0]
        return broken_links(
            self._missing, self._public_urls, self.history.names, own, self.settings.exclude
        )

    @cached_property
    def crawls(self) -> pl.DataFrame:
        """The known crawlers' requests to this site, as `crawler_requests` gives them."""
        is_other = pl.col("host").is_in(self.host.other_hosts).fill_null(False)
        return crawler_requests(self.history.crawls.filter(~is_other), self._public_urls)

    @property
    def events(self) -> Parts:
        """A table's rows that are no page views."""
        return self.history.requests.filter(pl.col("event") != UNNAMED).with_columns(self.person)

    @cached_property
    def event_names(self) -> dict[int, str]:
        """By their digests, the names of the events that enough people share."""
        return public_names(self.events, "event", self.history.names)

    def redacted_history(self, shown: Sequence[str]) -> History:
        """The history with no URL, host or tag spelled out, but those that outputs may name.

        Of the sources, campaigns and values of facets, those are the ones `shown`.
        """
        links, names = self.broken_links, self.history.names
        rows = pl.concat(
            [links["url_row"], links["referrer_row"], self.crawls.drop_nulls("text")["url"]]
        ).implode()
        text = (
            pl.when("is_page")
            .then("shown")
            .when(pl.int_range(pl.len(), dtype=pl.UInt32).is_in(rows))
            .then("text")
        )
        wanted = {*self.host.names, *shown}
        kept = {digest: name for digest, name in names.items() if name in wanted}
        kept |= listed_names(names) | public_names(self._missing, "referrer_host", names)
        kept |= self.event_names
        return replace(
            self.history,
            urls=self._public_urls.with_columns(text=text).select(URLS.names()),
            names=kept,
        )

    def public_digests(self) -> pl.Series:
        """The digests of the public pages, and of their URLs with the parameters that name none."""
        urls = self._public_urls.drop_nulls("shown")
        return pl.concat([urls["page"], urls["key"]]).unique()

    def no_longer_withheld(self, whole: "Traffic") -> pl.DataFrame:
        """What a `whole` history withholds and this part of it does not, as `History.withheld`."""
        withheld, digest = pl.col("withheld").is_not_null(), pl.col("digest")
        public = self.pages.filter(~withheld)["digest"].implode()
        freed = whole.pages.filter(withheld, digest.is_in(public))["digest"]
        secrets = whole.pages.filter(withheld="secret")["digest"]  # which their URLs still show
        opened = whole.private.filter(
            ~whole.private.is_in(pl.concat([self.private, secrets]).implode())
        )
        pages = pl.concat([freed, opened]).unique().to_frame("page")
        tables = whole.history.requests, whole.history.crawls
        latest = max(table.aggregate([], pl.max("time")).item() or 0 for table in tables)
        return pages.with_columns(
            time=pl.lit(latest, pl.Float64), private=pl.col("page").is_in(opened.implode())
        )

    @cached_property
    def _public_urls(self) -> pl.DataFrame:
        """The URL table, with `shown` only for public pages."""
        public = self.pages.filter(pl.col("withheld").is_null())["digest"]
        is_public = pl.col("page").is_in(public.implode()) & pl.col("is_page")
        return self.urls.with_columns(shown=pl.when(is_public).then("shown"))

    @cached_property
    def _missing(self) -> Parts:
        rows = missing_requests(self.rows, self.log.requests, self.views)
        others = [*self.host.other_hosts, *self.host.other_sites]
        is_other = pl.col("host").is_in(others) | pl.col("referrer_host").is_in(others)
        return rows.filter(~is_other.fill_null(False)).with_columns(self.person)
