"""Reading logs and event tables into sessions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from semwum.arrays import Mask, offsets_of
from semwum.logs import Audit, Fingerprint, LogSettings, sources
from semwum.logs.addresses import refuse_proxies
from semwum.logs.audit import UNPARSED
from semwum.logs.hosts import choose_host
from semwum.logs.times import within
from semwum.logs.traffic import Job, Responses
from semwum.progress import stage
from semwum.sessions import stages
from semwum.sessions.pages import Pages
from semwum.sessions.vocabulary import gone_pages, index_pages
from semwum.sessions.weighted import Sessions
from semwum.workers import workers

_DEFAULTS = LogSettings()


@dataclass(frozen=True)
class Reading:
    """All that one reading found."""

    audit: Audit
    samples: dict[str, list[str]]  # of the dropped lines, by reason; they hold addresses
    views: pl.DataFrame  # each session's are together, the `first` marked; `page` indexes `urls`
    urls: list[str]
    targets: pl.DataFrame
    responses: Responses

    @cached_property
    def sessions(self) -> Sessions:
        views = self.views.with_columns(session=pl.col("first").cum_sum())
        start, end = pl.min("time"), pl.max("time")
        heads = views.group_by("session", maintain_order=True).agg(
            pl.first("visitor"), pl.min("tie"), length=pl.len(), start=start, timed=end > start
        )
        times, offsets = views["time"].to_numpy(), offsets_of(heads["length"].to_numpy())
        seconds = np.diff(times, append=np.nan)
        seconds[offsets[1:] - 1] = np.nan
        seconds[~heads["timed"].fill_null(False).to_numpy().repeat(np.diff(offsets))] = np.nan
        oldest_first = heads.select(pl.arg_sort_by("start", "tie", "visitor")).to_series()
        sessions = Sessions(
            pages=self._pages(),
            offsets=offsets,
            views=views["page"].to_numpy(),
            seconds=seconds,
            starts=heads["start"].to_numpy(),
            visitors=heads["visitor"].to_numpy(),
        )
        return sessions.take(oldest_first.to_numpy()).recounted()

    def gone(self, pages: Pages) -> Mask:
        """Which pages of an earlier reading these logs show to be missing or redirecting."""
        targets = pl.DataFrame({"target": pl.Series(pages.urls, dtype=pl.String).hash()})
        return self._gone(targets.with_row_index("page"), len(pages))

    def _pages(self) -> Pages:
        sizes = np.full(len(self.urls), np.nan)
        medians = self.views.filter(pl.col("bytes") > 0).group_by("page").agg(pl.median("bytes"))
        sizes[medians["page"].to_numpy()] = medians["bytes"].to_numpy()
        return replace(Pages.of(self.urls), sizes=sizes, gone=self._gone(self.targets, len(sizes)))

    def _gone(self, targets: pl.DataFrame, count: int) -> Mask:
        return np.isin(np.arange(count), gone_pages(targets, self.responses, self.audit.host))


def read_sessions(
    inputs: Any, settings: LogSettings = _DEFAULTS, *, skip: Iterable[Fingerprint] = ()
) -> tuple[Sessions, Audit]:
    """The sessions of some logs or event tables, and the account of their lines.

    `inputs` is a path, a folder, an fsspec URL, "-", a Polars or pandas frame, or a list of those.
    What the fingerprints in `skip` cover, from an earlier `Audit`, is not read again.
    """
    reading = read(inputs, settings, skip=skip)
    return reading.sessions, reading.audit


def read_views(inputs: Any, settings: LogSettings = _DEFAULTS) -> tuple[pl.DataFrame, Audit]:
    """People's page views as `visitor`, `time`, `page` and `referrer`, which is left as logged."""
    reading = read(inputs, settings, referrers=True)
    views, urls = reading.views, pl.Series(reading.urls, dtype=pl.String)
    referrer = pl.col("referrer").replace(["-", ""], None)
    return views.select(
        "visitor", "time", page=urls[views["page"]], referrer=referrer
    ), reading.audit


def is_log(source: Any, settings: LogSettings = _DEFAULTS) -> bool:
    """Whether a file or folder holds an access log. Standard input is not looked at."""
    return sources.is_log(source, settings)


def read(
    inputs: Any,
    settings: LogSettings = _DEFAULTS,
    *,
    skip: Iterable[Fingerprint] = (),
    samples: int = 0,
    referrers: bool = False,
) -> Reading:
    """As `read_sessions`, with up to `samples` of the lines that each reason dropped."""
    within(settings.since, settings.until, settings.date_order)  # a bad date fails before the work
    job, files = Job(settings, samples, referrers), sources.Sources(inputs, settings, skip)
    with workers() as pool:
        sifted, report = stages.sift(pool, job, files)
        tally, spellings = report.tally, report.responses.spellings
        with stage("Finding sessions"):
            judged = stages.judge(pool, job, sifted, report.views)
            del sifted
            tallies, counted, crowds = zip(
                *(stages.summary(pool, part) for part in judged), strict=True
            )
            if not settings.allow_proxy:
                refuse_proxies(pl.concat(crowds))
            counts = pl.concat(counted)
            home = spellings.filter(pl.col("url").str.contains(r"^/(?:\?|$)"))["target"]
            choice = choose_host(counts, settings.host, home)
            viewed = (
                counts.filter(~choice.is_other().fill_null(False))
                .group_by("target")
                .agg(pl.sum("views"))
            )
            targets, urls = index_pages(viewed.join(spellings, "target"), settings)
            cutting = [
                pool.submit(stages.sessionise, job, choice, targets, part) for part in judged
            ]
            del judged
            parts, later = zip(*(future.result() for future in cutting), strict=True)
    for other in tallies + later:
        tally.add(other)
    views = pl.concat(parts)
    dropped = dict(sorted(tally.dropped.items(), key=lambda item: (-item[1], item[0])))
    dropped.setdefault(UNPARSED, 0)
    lines = len(views) + sum(dropped.values())
    audit = Audit(lines, len(views), dropped, choice.host, tuple(files.seen.added))
    return Reading(audit, tally.samples, views, urls, targets, report.responses)
