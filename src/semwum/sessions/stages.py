"""Reading as tasks. Lines are sifted in blocks, then shared out by address, judged and cut.

Each task gives a large result, which stays with the workers, and a small one, which is fetched.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

import polars as pl

from semwum.columns import first_of
from semwum.errors import SemwumError
from semwum.logs import LogSettings
from semwum.logs.audit import UNPARSED
from semwum.logs.blocks import Block
from semwum.logs.events import Events
from semwum.logs.recognition import refusal
from semwum.progress import notes, stage
from semwum.sessions.cutting import cut
from semwum.sessions.vocabulary import Vocabulary
from semwum.traffic.behaviour import with_verdicts
from semwum.traffic.events import sift_events
from semwum.traffic.proxies import crowds, refuse_proxies
from semwum.traffic.sifting import sift_log
from semwum.traffic.tally import REASON, Tally
from semwum.traffic.traffic import Job, Report, Traffic
from semwum.workers import CORES, Pending, Workers

VIEWS_A_PART = 500_000
_BLOCKS_AHEAD = min(CORES + 1, 16)
_BLOCKS_A_BATCH = 16


def sift(
    pool: Workers, job: Job, sources: Iterable[Block | Events]
) -> tuple[list[Pending], Report]:
    """A future for each sifted block, and their reports as one."""
    futures: list[Pending] = []
    total = Report("", Tally(job.samples))
    for name, reports in groupby(_reports(pool, job, sources, futures), attrgetter("name")):
        file = Report(name, Tally(job.samples))
        for report in reports:
            file.add(report)
        check_readable(file, job.settings)
        total.add(file)
    return futures, total


def judge(pool: Workers, job: Job, sifted: list[Pending], views: int) -> list[Pending]:
    """A future for each part of the addresses, with the views that people there made."""
    parts = views // VIEWS_A_PART + 1
    batches = [sifted[at : at + _BLOCKS_A_BATCH] for at in range(0, len(sifted), _BLOCKS_A_BATCH)]
    shares = [
        [pool.submit(_share, part, parts, *batch) for batch in batches] for part in range(parts)
    ]
    return [pool.submit(_judged, job, *share) for share in shares]


def settle_pages(pool: Workers, job: Job, judged: list[Pending], report: Report) -> Vocabulary:
    """Choose the site and its pages, by what people viewed in all the parts."""
    tallies, counts, addresses = zip(*(_small(pool, part) for part in judged), strict=True)
    for tally in tallies:
        report.tally.add(tally)
    if not job.settings.allow_proxy:
        refuse_proxies(pl.concat(addresses))
    return Vocabulary.of(pl.concat(counts), report.responses.compacted().spellings, job.settings)


def sessionise(
    pool: Workers, job: Job, judged: list[Pending], vocabulary: Vocabulary, tally: Tally
) -> pl.DataFrame:
    """The views that are kept, cut into sessions."""
    futures = [pool.submit(_cut, job, vocabulary, part) for part in judged]
    results = [future.result() for future in futures]
    for _, dropped in results:
        tally.add(dropped)
    return pl.concat(views for views, _ in results)


def _reports(
    pool: Workers, job: Job, sources: Iterable[Block | Events], futures: list[Pending]
) -> Iterator[Report]:
    """Only a few blocks are read ahead of the workers, so that memory does not follow the file."""
    ahead: deque[Pending] = deque()
    with stage("Reading"):
        for number, source in enumerate(sources):
            task = sift_events if isinstance(source, Events) else sift_log
            futures.append(pool.submit(task, job, source, number << 32))
            ahead.append(futures[-1])
            if len(ahead) > _BLOCKS_AHEAD:
                yield _small(pool, ahead.popleft())
        yield from (_small(pool, future) for future in ahead)


def _small(pool: Workers, future: Pending) -> Any:
    if isinstance(future, Future):  # here already, and a task to fetch it would wait its turn
        return future.result()[1]
    return pool.submit(itemgetter(1), future).result()


def _share(part: int, parts: int, *sifted: tuple[Traffic, Report]) -> Traffic:
    return Traffic.concat([traffic for traffic, _ in sifted]).share(part, parts)


def _judged(job: Job, *shares: Traffic) -> tuple[pl.DataFrame, Any]:
    views, tally = with_verdicts(Traffic.concat(shares)), Tally(job.samples)
    addresses = crowds(views)
    views = views.drop("address", "private", "cdn", "browser", "searched", "came_from")
    if not job.settings.keep_robots:
        views = tally.keep(views, pl.col("verdict"))
    counts = views.group_by("host", "site", "target").agg(views=pl.len())
    return views, (tally, counts, addresses)


def _cut(
    job: Job, vocabulary: Vocabulary, judged: tuple[pl.DataFrame, Any]
) -> tuple[pl.DataFrame, Tally]:
    tally, settings = Tally(job.samples), job.settings
    views = judged[0].join(vocabulary.targets, "target", "left", maintain_order="left")
    reasons = {
        "other host": vocabulary.choice.is_other(),
        "excluded page": pl.col("page").is_null(),
    }
    views = tally.keep(views, first_of(reasons, REASON))
    views = cut(views, 60 * settings.gap_minutes, 60 * settings.session_minutes)
    kept = ["first", "visitor", "page", "time", "bytes", *["referrer"] * job.referrers]
    return views.select(*kept, tie=pl.when("from_table").then("order")), tally


def check_readable(file: Report, settings: LogSettings) -> None:
    """Refuse a file that mostly could not be read, and warn of one where much could not."""
    dropped, first = file.tally.dropped, file.first_unparsed or ""
    bad, lines = dropped[UNPARSED], file.views + dropped.total() - dropped["comment"]
    if 2 * bad > lines and file.is_table:
        raise SemwumError(
            f"Most of {file.name} cannot be read, first {first[:300]}. "
            "Write times like 2024-01-31 14:30:00, or name another column with --time-column."
        )
    if 2 * bad > lines:
        raise refusal(file.name, first, settings)
    if 100 * bad > (0 if file.is_table else lines):
        notes.warning(
            "%s: %d of its lines cannot be read. The first: %s", file.name, bad, first[:300]
        )
