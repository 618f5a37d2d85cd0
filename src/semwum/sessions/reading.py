"""Reading logs and event tables into sessions: collect the requests, judge them, cut the views."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from semwum.io.inputs import Inputs
from semwum.logs import UNPARSED, Audit, Fingerprint, LogSettings, Sources, within
from semwum.runtime.parts import Parts
from semwum.runtime.progress import stage
from semwum.sessions.arrivals import Arrivals
from semwum.sessions.conversions import Conversions
from semwum.sessions.cutting import cut, visitor_digests
from semwum.sessions.gathering import gather_sessions
from semwum.sessions.pages import Pages
from semwum.sessions.weighted import Sessions
from semwum.sessions.widget_visits import WidgetVisits
from semwum.sessions.withheld import folder_globs
from semwum.traffic import (
    Access,
    BrokenLink,
    Collected,
    Crawls,
    History,
    Job,
    StoredHistory,
    Traffic,
    collect,
    judge,
)

_DEFAULTS = LogSettings()


@dataclass(frozen=True, repr=False)
class Reading:
    """All that one reading found."""

    audit: Audit
    samples: dict[str, list[str]]  # of the dropped lines, by reason; they hold addresses
    history: History
    traffic: Traffic
    views: Parts  # each session's are together, with the `first` marked

    @classmethod
    def of(
        cls,
        history: History,
        settings: LogSettings,
        fingerprints: Iterable[Fingerprint] = (),
        samples: int = 0,
    ) -> "Reading":
        """Judge a history, and cut its views into sessions."""
        with stage("Finding sessions"):
            traffic = judge(history, settings, samples)
            limits = 60 * settings.gap_minutes, 60 * settings.session_minutes
            views = traffic.views.map(cut, *limits)
            unsure = traffic.unsure_views().sum(
                lambda part: len(cut(part, *limits).filter("first"))
            )
        counts = history.dropped + traffic.tally.dropped
        dropped = dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
        dropped.setdefault(UNPARSED, 0)
        audit = Audit(
            lines=traffic.kept + counts.total(),
            kept=traffic.kept,
            dropped=dropped,
            host=traffic.host.name,
            fingerprints=tuple(fingerprints),
            restored=views.count() - traffic.kept,
            unsure=unsure,
        )
        return cls(audit, traffic.tally.samples, history, traffic, views)

    @property
    def sessions(self) -> Sessions:
        return self._gathered[0]

    @cached_property
    def _gathered(self) -> tuple[Sessions, Parts]:
        table = self.traffic.pages
        is_withheld = table["withheld"].is_not_null().to_numpy()
        access = np.select(
            [table["allowed"].to_numpy(), is_withheld, table["proven"].to_numpy()],
            [Access.ALLOWED, Access.RESTRICTED, Access.PROVEN],
            Access.BY_VISITORS,
        )
        pages = Pages(
            urls=table["url"].fill_null("").to_list(),
            digests=table["digest"].to_numpy(),
            sizes=np.full(len(table), np.nan),
            listed=np.zeros(len(table), bool),
            shared=~is_withheld,
            access=access.astype(np.uint8),
            actions=table["action"].to_numpy(),
            gone=table["gone"].to_numpy(),
            aliases=self.traffic.aliases().to_numpy(),
            alias_urls=self.traffic.urls.drop_nulls(["alias", "text"])["text"].to_list(),
            private=self.traffic.private.to_numpy(),
        )
        return gather_sessions(self.views, self.traffic.arrivals(self.views.filter("first")), pages)

    def conversions(self, settings: LogSettings) -> Conversions:
        """The events, named pages and forms of `sessions`."""
        return Conversions.of(self.views, self._gathered[1], self.traffic, settings)

    def counts(self) -> dict[str, Any]:
        """The audit's figures, and the number of sessions and pages, without building them."""
        audit, pages = self.audit, self.traffic.pages
        signed_in = self.views.select(pl.col("first").cum_sum().filter("signed_in").unique())
        return {
            "lines": audit.lines,
            "kept": audit.kept,
            "dropped": audit.dropped,
            "restored": audit.restored,
            "sessions": self.views.filter("first").count(),
            "unsure": audit.unsure,
            "pages": len(pages),
            "withheld": pages["withheld"].count(),
            "signed_in": signed_in.count(),
            "host": audit.host,
        }

    def withheld(self) -> pl.DataFrame:
        """The `page`, `views`, `people` and `reason` of each page that is never offered.

        One that is not named either has a `folder`: the glob that would let it be. None is offered
        for a URL with a secret.
        """
        views = self.views.sums("page", views=1).sort("page")["views"].cast(pl.Int64)
        not_offered = pl.when("action").then(pl.lit("action")).when("gone").then(pl.lit("gone"))
        reason = pl.coalesce(pl.col("withheld").cast(pl.String), not_offered)
        pages = self.traffic.pages
        hidden = ((pages["withheld"] != "secret") & pages["url"].is_not_null()).arg_true()
        public = pages.filter(pl.col("withheld").is_null())["url"].drop_nulls()
        globs = pl.Series(
            folder_globs(pages["url"][hidden].to_list(), public.to_list()), dtype=pl.String
        )
        folder = pages["url"].clear(len(pages)).scatter(hidden, globs)
        table = pages.select(page="url", views=views, people="people", reason=reason, folder=folder)
        return table.drop_nulls("reason").sort("views", "page", descending=[True, False])

    def crawls(self) -> Crawls | None:
        """What the known crawlers fetched; None if no input is an access log with agents."""
        has_agents = self.traffic.log.requests.filter(pl.col("client").is_not_null()).count()
        return Crawls.of(self.traffic.crawls) if has_agents else None

    def broken_links(self) -> list[BrokenLink] | None:
        """The missing URLs that people were led to; None if no input is an access log."""
        if not self.traffic.log.requests.count():
            return None
        columns = [field.name for field in fields(BrokenLink)]
        return [BrokenLink(*row) for row in self.traffic.broken_links.select(columns).rows()]

    def widget_visits(self) -> WidgetVisits | None:
        """What the widget did; None if the input has none of its records."""
        links = self.traffic.links
        return None if links is None else WidgetVisits.of(self.views, links)

    def stored(self, shown: Arrivals | None) -> StoredHistory:
        """The history, with nothing that a model may not hold, given the arrivals that it shows."""
        return StoredHistory.of(self.traffic.redacted_history(shown.names if shown else ()))


def read_sessions(
    inputs: Inputs, settings: LogSettings = _DEFAULTS, *, skip: Iterable[Fingerprint] = ()
) -> tuple[Sessions, Audit]:
    """Read access logs or event tables into the sessions of people.

    Parameters
    ----------
    inputs
        A path, a folder, an fsspec URL, "-", a Polars or pandas frame, or a list of those.
    settings
        How to read them.
    skip
        The `fingerprints` of an earlier `Audit`. What they cover is not read again.

    Returns
    -------
    sessions : Sessions
    audit : Audit
        What became of every line.

    Examples
    --------
    >>> sessions, audit = read_sessions("access.log")
    >>> audit.lines == audit.kept + sum(audit.dropped.values())
    True
    """
    reading = read(inputs, settings, skip=skip)
    return reading.sessions, reading.audit


def as_sessions(given: Sessions | Inputs, settings: LogSettings | None) -> Sessions:
    return given if isinstance(given, Sessions) else read(given, settings or _DEFAULTS).sessions


def read_views(inputs: Inputs, settings: LogSettings = _DEFAULTS) -> tuple[pl.DataFrame, Audit]:
    """Views of public pages: `visitor`, `person`, `time`, `page` and the logged `referrer`.

    Different values of `person` are surely different people.
    """
    reading = read(inputs, settings, referrers=True)
    public = reading.traffic.pages.select(pl.when(pl.col("withheld").is_null()).then("url"))
    views = reading.views.select(
        visitor_digests(),
        "person",
        "time",
        page=pl.lit(public.to_series()).gather(pl.col("page")),
        referrer=pl.coalesce("^logged_referrer$", pl.lit(None, pl.String)).replace(["-", ""], None),
    ).concat()
    return views.drop_nulls("page"), reading.audit


def read(
    inputs: Inputs,
    settings: LogSettings = _DEFAULTS,
    *,
    skip: Iterable[Fingerprint] = (),
    samples: int = 0,
    referrers: bool = False,
) -> Reading:
    """As `read_sessions`, with up to `samples` of the lines that each reason dropped."""
    collected, fingerprints = read_history(inputs, Job(settings, samples, referrers), skip)
    reading = Reading.of(collected.history, settings, fingerprints, samples)
    for reason, lines in collected.samples.items():
        reading.samples[reason] = (lines + reading.samples.get(reason, []))[:samples]
    return reading


def read_history(
    inputs: Inputs, job: Job, skip: Iterable[Fingerprint] = (), may_be_empty: bool = False
) -> tuple[Collected, list[Fingerprint]]:
    """The requests of some inputs, and the fingerprints of the files that were read whole."""
    settings = job.settings
    within(settings.since, settings.until, settings.date_order)  # a bad date fails before the work
    sources = Sources(inputs, settings, skip, may_be_empty)
    collected = collect(job, sources)
    # The lines after `until` are still to be read.
    is_partial = settings.until and collected.history.dropped["outside period"]
    return collected, [] if is_partial else sources.seen.added
