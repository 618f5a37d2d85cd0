"""Reading inputs into a history, block by block, on the workers."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import polars as pl

from semwum.core.errors import SemwumError
from semwum.logs import UNPARSED, Block, Events, LogSettings, refusal
from semwum.runtime.progress import notes, stage
from semwum.runtime.workers import CORES, Pending, workers
from semwum.traffic.pages.kinds import classify
from semwum.traffic.requests.batch import Batch, Job
from semwum.traffic.requests.events import read_table_rows
from semwum.traffic.requests.history import History
from semwum.traffic.requests.lines import read_block
from semwum.traffic.requests.url_table import describe_urls
from semwum.traffic.tally import Tally

_BLOCKS_AHEAD = min(CORES + 1, 16)


@dataclass(frozen=True)
class Collected:
    history: History
    samples: dict[str, list[str]]  # of the lines that left no request
    excluded: pl.DataFrame  # as in a `Batch`


def collect(job: Job, sources: Iterable[Block | Events]) -> Collected:
    """The history of some blocks of log lines and event tables."""
    batches: list[Batch] = []
    tally = Tally(job.samples)
    for _, of_one_file in groupby(_batches(job, sources), attrgetter("name")):
        file = list(of_one_file)
        _check_readable(file, job.settings)
        batches += file
    for batch in batches:
        tally.add(batch.tally)
    excluded = pl.concat(batch.excluded for batch in batches or [Batch("", tally)])
    if not (batches := [batch for batch in batches if len(batch.requests)]):
        return Collected(History(dropped=tally.dropped), tally.samples, excluded)
    names = {digest: name for batch in batches for digest, name in batch.names.items()}
    rows, urls = _with_url_table(batches, job.settings)
    return Collected(History.of(rows, urls, names, tally.dropped), tally.samples, excluded)


def _batches(job: Job, sources: Iterable[Block | Events]) -> Iterator[Batch]:
    """Only a few blocks are read ahead of the workers, so that memory does not follow the file."""
    ahead: deque[Pending] = deque()
    with workers() as pool, stage("Reading"):
        for number, source in enumerate(sources):
            task = read_table_rows if isinstance(source, Events) else read_block
            ahead.append(pool.submit(task, job, source, number << 32))
            if len(ahead) > _BLOCKS_AHEAD:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def _with_url_table(
    batches: list[Batch], settings: LogSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """All the requests, now naming rows of one URL table; and that table."""
    spellings = pl.concat(
        b.urls.select("hash", "logged", "is_recorded", in_table=b.is_table) for b in batches[::-1]
    )
    spellings = spellings.drop_nulls("hash").filter(pl.col("hash").is_first_distinct())
    kinds = classify(spellings["logged"]).set(
        spellings["in_table"], None
    )  # a table lists only pages
    kinds = kinds.scatter(spellings["is_recorded"].arg_true(), "recorded")
    urls = describe_urls(spellings["logged"], kinds, settings)
    places = (urls["id"].rank("dense") - 1).cast(pl.UInt32)
    rows = pl.concat([batch.requests for batch in batches], how="diagonal")
    rows = rows.with_columns(
        pl.col("^(url|referrer)$").replace_strict(spellings["hash"], places, default=None)
    )
    # The spellings of one URL differ in what was dropped from them, so any may be the telling one.
    telling = pl.col("probe", "robots_txt").any().over("id")
    return rows, urls.with_columns(telling).unique("id").sort("id")


def _check_readable(file: list[Batch], settings: LogSettings) -> None:
    """Refuse a file that mostly could not be read, and warn of one where much could not."""
    name, is_table = file[0].name, file[0].is_table
    first = next((batch.first_unparsed for batch in file if batch.first_unparsed), "")
    bad = sum(batch.tally.dropped[UNPARSED] for batch in file)
    lines = sum(batch.lines - batch.tally.dropped["comment"] for batch in file)
    if 2 * bad > lines and is_table:
        raise SemwumError(
            f"Most of {name} cannot be read, first {first[:300]}. "
            "Write times like 2024-01-31 14:30:00, or name another column with `time_column=`."
        )
    if 2 * bad > lines:
        raise refusal(name, first, settings)
    if 100 * bad > (0 if is_table else lines):
        notes.warning("%s: %d of its lines cannot be read. The first: %s", name, bad, first[:300])
