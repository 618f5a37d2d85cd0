"""Reading as tasks. Lines are sifted in blocks, then shared out by address, judged and cut.

Only counts and the final sessions come back from the workers.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.addresses import crowds
from semwum.logs.audit import UNPARSED
from semwum.logs.behaviour import with_verdicts
from semwum.logs.blocks import Block
from semwum.logs.columns import first_of
from semwum.logs.events import Events, sift_events
from semwum.logs.hosts import Choice
from semwum.logs.recognition import refusal
from semwum.logs.sifting import sift_log
from semwum.logs.tally import REASON, Tally
from semwum.logs.traffic import Job, Report, Responses, Traffic
from semwum.progress import notes, stage
from semwum.sessions.cutting import cut
from semwum.workers import CORES, Workers

VIEWS_A_PART = 500_000
_BLOCKS_AHEAD = 3 * CORES
_BLOCKS_A_BATCH = 16


def sift(pool: Workers, job: Job, parts: Iterable[Block | Events]) -> tuple[list[Any], Report]:
    """A future for each sifted block, and their reports as one."""
    futures, total = [], Report(Tally(job.samples))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    first_bad: dict[str, str] = {}
    tables, responses = set(), []
    with stage("Reading") as advance:
        for name, is_table, future, report in _sifted(pool, job, parts):
            futures.append(future)
            total.views += report.views
            total.tally.add(report.tally)
            counts[name] += report.tally.dropped + Counter(views=report.views)
            tables |= {name} if is_table else set()
            if report.first_unparsed:
                first_bad.setdefault(name, report.first_unparsed)
            responses.append(report.responses)
            if len(responses) > 2 * _BLOCKS_A_BATCH:
                responses = [Responses.concat(responses).compacted()]
            advance(1)
    for name, line in first_bad.items():
        bad, lines = counts[name][UNPARSED], counts[name].total() - counts[name]["comment"]
        if 2 * bad > lines and name in tables:
            raise SemwumError(
                f"Most times in {name} cannot be read, first in {line}. "
                "Write them like 2024-01-31 14:30:00, or name another column with --time-column."
            )
        if 2 * bad > lines:
            raise refusal(name, line, job.settings)
        if name in tables or 100 * bad > lines:
            notes.warning("%s: %d lines cannot be read. The first: %s", name, bad, line[:300])
    total.responses = Responses.concat(responses).compacted()
    return futures, total


def judge(pool: Workers, job: Job, sifted: list[Any], views: int) -> list[Any]:
    """For each part of the visitors, a future: people's views, and `(tally, counts, crowds)`."""
    parts = views // VIEWS_A_PART + 1
    batches = [sifted[at : at + _BLOCKS_A_BATCH] for at in range(0, len(sifted), _BLOCKS_A_BATCH)]
    return [
        pool.submit(_judged, job, *(pool.submit(_share, part, parts, *batch) for batch in batches))
        for part in range(parts)
    ]


def summary(pool: Workers, future: Any) -> Any:
    """The second of a task's two results. The first stays where it is."""
    return pool.submit(itemgetter(1), future).result()


def sessionise(
    job: Job, choice: Choice, targets: pl.DataFrame, judged: tuple[pl.DataFrame, Any]
) -> tuple[pl.DataFrame, Tally]:
    """One part's views of the chosen site and pages, cut into sessions."""
    tally, settings = Tally(job.samples), job.settings
    views = judged[0].join(targets, "target", "left", maintain_order="left")
    reasons = {"other host": choice.is_other(), "excluded page": pl.col("page").is_null()}
    views = tally.keep(views, first_of(reasons, REASON))
    views = cut(views, 60 * settings.gap_minutes, 60 * settings.session_minutes)
    tie = pl.when("from_table").then("order").alias("tie")
    kept = ["first", "visitor", "page", "time", "bytes", *["referrer"] * job.referrers]
    return views.select(*kept, tie), tally


def _sifted(
    pool: Workers, job: Job, parts: Iterable[Block | Events]
) -> Iterator[tuple[str, bool, Any, Report]]:
    """Only a few blocks are read ahead of the workers, so that memory does not follow the file."""
    ahead: deque[tuple[str, bool, Any]] = deque()
    for number, part in enumerate(parts):
        is_table = isinstance(part, Events)
        future = pool.submit(sift_events if is_table else sift_log, job, part, number << 32)
        ahead.append((part.name, is_table, future))
        if len(ahead) > _BLOCKS_AHEAD:
            yield *ahead[0], summary(pool, ahead.popleft()[2])
    for waiting in ahead:
        yield *waiting, summary(pool, waiting[2])


def _share(part: int, parts: int, *sifted: tuple[Traffic, Report]) -> Traffic:
    return Traffic.concat([traffic for traffic, _ in sifted]).share(part, parts)


def _judged(job: Job, *shares: Traffic) -> tuple[pl.DataFrame, Any]:
    traffic, tally = Traffic.concat(shares), Tally(job.samples)
    views = with_verdicts(traffic)
    addresses = crowds(views.filter(~pl.col("from_table")))
    if not job.settings.keep_robots:
        views = tally.keep(views, pl.col("verdict"))
    counts = views.group_by("host", "site", "target").agg(views=pl.len())
    return views.drop("address", "verdict"), (tally, counts, addresses)
