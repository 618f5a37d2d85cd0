"""Reading logs and event tables into sessions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from semwum.arrays import Mask
from semwum.inputs import Inputs
from semwum.logs import Audit, Fingerprint, LogSettings
from semwum.logs.audit import UNPARSED
from semwum.logs.sources import Sources
from semwum.logs.times import within
from semwum.progress import stage
from semwum.sessions import stages
from semwum.sessions.cutting import gathered
from semwum.sessions.pages import Pages
from semwum.sessions.vocabulary import Vocabulary, gone_pages, page_sizes
from semwum.sessions.weighted import Sessions
from semwum.traffic.traffic import Job, Responses
from semwum.workers import workers

_DEFAULTS = LogSettings()


@dataclass(frozen=True)
class Reading:
    """All that one reading found."""

    audit: Audit
    samples: dict[str, list[str]]  # of the dropped lines, by reason; they hold addresses
    views: pl.DataFrame  # each session's are together, with the `first` marked
    vocabulary: Vocabulary
    responses: Responses

    @cached_property
    def sessions(self) -> Sessions:
        urls, targets = self.vocabulary.urls, self.vocabulary.targets
        sizes, gone = page_sizes(self.views, len(urls)), self._gone(targets, len(urls))
        return gathered(self.views, replace(Pages.of(urls), sizes=sizes, gone=gone)).recounted()

    def counts(self) -> dict[str, Any]:
        """The audit's figures, and the number of sessions and pages, without building them."""
        audit, sessions = self.audit, self.views["first"].sum()
        lines = {"lines": audit.lines, "kept": audit.kept, "dropped": audit.dropped}
        return lines | {
            "sessions": sessions,
            "pages": len(self.vocabulary.urls),
            "host": audit.host,
        }

    def gone(self, pages: Pages) -> Mask:
        """Which pages of an earlier reading these logs show to be missing or redirecting."""
        targets = pl.DataFrame({"target": pl.Series(pages.urls, dtype=pl.String).hash()})
        return self._gone(targets.with_row_index("page"), len(pages))

    def _gone(self, targets: pl.DataFrame, count: int) -> Mask:
        return np.isin(np.arange(count), gone_pages(targets, self.responses, self.audit.host))


def read_sessions(
    inputs: Inputs, settings: LogSettings = _DEFAULTS, *, skip: Iterable[Fingerprint] = ()
) -> tuple[Sessions, Audit]:
    """The sessions of some logs or event tables, and the account of their lines.

    `inputs` is a path, a folder, an fsspec URL, "-", a Polars or pandas frame, or a list of those.
    What the fingerprints in `skip` cover, from an earlier `Audit`, is not read again.
    """
    reading = read(inputs, settings, skip=skip)
    return reading.sessions, reading.audit


def as_sessions(given: Sessions | Inputs, settings: LogSettings | None) -> Sessions:
    return given if isinstance(given, Sessions) else read(given, settings or _DEFAULTS).sessions


def read_views(inputs: Inputs, settings: LogSettings = _DEFAULTS) -> tuple[pl.DataFrame, Audit]:
    """People's page views as `visitor`, `time`, `page` and `referrer`, which is left as logged."""
    reading = read(inputs, settings, referrers=True)
    pages = pl.Series(reading.vocabulary.urls, dtype=pl.String)[reading.views["page"]]
    referrer = pl.col("referrer").replace(["-", ""], None)
    return reading.views.select("visitor", "time", page=pages, referrer=referrer), reading.audit


def read(
    inputs: Inputs,
    settings: LogSettings = _DEFAULTS,
    *,
    skip: Iterable[Fingerprint] = (),
    samples: int = 0,
    referrers: bool = False,
) -> Reading:
    """As `read_sessions`, with up to `samples` of the lines that each reason dropped."""
    within(settings.since, settings.until, settings.date_order)  # a bad date fails before the work
    job, sources = Job(settings, samples, referrers), Sources(inputs, settings, skip)
    with workers() as pool:
        parts, report = stages.sift(pool, job, sources)
        with stage("Finding sessions"):
            parts = stages.judge(pool, job, parts, report.views)
            vocabulary = stages.settle_pages(pool, job, parts, report)
            views = stages.sessionise(pool, job, parts, vocabulary, report.tally)
    dropped = dict(sorted(report.tally.dropped.items(), key=lambda item: (-item[1], item[0])))
    dropped.setdefault(UNPARSED, 0)
    lines = len(views) + sum(dropped.values())
    audit = Audit(lines, len(views), dropped, vocabulary.choice.host, tuple(sources.seen.added))
    return Reading(audit, report.tally.samples, views, vocabulary, report.responses)
