"""Reading inputs into a history, block by block, on the workers."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import polars as pl

from semwum.core.errors import SemwumError
from semwum.logs import UNPARSED, Block, Events, LogSettings, refusal
from semwum.runtime.parts import PART_ROWS, Parts
from semwum.runtime.progress import notes, stage
from semwum.runtime.workers import CORES, Pending, workers
from semwum.traffic.pages.kinds import classify
from semwum.traffic.requests.batch import Batch, Job
from semwum.traffic.requests.events import read_table_rows
from semwum.traffic.requests.history import History, distinct_urls
from semwum.traffic.requests.lines import read_block
from semwum.traffic.requests.schema import BLOCK_STRIDE, REQUESTS
from semwum.traffic.requests.url_table import describe_urls
from semwum.traffic.tally import Tally

_BLOCKS_AHEAD = min(CORES + 1, 16)
_URLS_AT_ONCE = 50_000
_SPELLINGS = pl.Schema(
    {
        "hash": pl.UInt64(),
        "logged": pl.String(),
        "is_recorded": pl.Boolean(),
        "in_table": pl.Boolean(),
    }
)
_NO_ROWS = pl.DataFrame(schema={**REQUESTS, "url": pl.UInt64, "referrer": pl.UInt64})


@dataclass(frozen=True)
class Collected:
    history: History
    samples: dict[str, list[str]]  # of the lines that left no request
    excluded: pl.DataFrame  # as in a `Batch`


def collect(job: Job, sources: Iterable[Block | Events]) -> Collected:
    """The history of some blocks of log lines and event tables."""
    whole = Batch("", Tally(job.samples), urls=_SPELLINGS.to_frame())
    rows = Parts.of(_runs(_checked(_batches(job, sources), job.settings), whole))
    urls, places = _url_table(whole.urls, job.settings)
    hashes = pl.col("url", "referrer")
    rows = rows.with_columns(hashes.replace_strict(whole.urls["hash"], places, default=None))
    history = History.of(rows, urls, whole.names, whole.tally.dropped)
    return Collected(history, whole.tally.samples, whole.excluded)


def _batches(job: Job, sources: Iterable[Block | Events]) -> Iterator[Batch]:
    """Only a few blocks are read ahead of the workers, so that memory does not follow the file."""
    ahead: deque[Pending] = deque()
    with workers() as pool, stage("Reading"):
        for number, source in enumerate(sources):
            task = read_table_rows if isinstance(source, Events) else read_block
            ahead.append(pool.submit(task, job, source, number * BLOCK_STRIDE))
            if len(ahead) > _BLOCKS_AHEAD:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def _runs(batches: Iterable[Batch], whole: Batch) -> Iterator[pl.DataFrame]:
    """The requests of several batches at a time. All else that they hold is added to `whole`."""
    run, spellings = [_NO_ROWS], [whole.urls]
    for batch in batches:
        whole.tally.add(batch.tally)
        whole.excluded.vstack(batch.excluded, in_place=True)
        if len(batch.requests):
            whole.names |= batch.names
            run.append(batch.requests)
            spellings.append(batch.urls.with_columns(in_table=batch.is_table))
        if sum(map(len, run)) > 2 * PART_ROWS:
            yield pl.concat(run, how="diagonal")
            run, spellings = [_NO_ROWS], [_latest(spellings)]
    whole.urls = _latest(spellings)
    yield pl.concat(run, how="diagonal")


def _latest(spellings: list[pl.DataFrame]) -> pl.DataFrame:
    """Each spelling once, as the last batch that has it gives it."""
    rows = pl.concat(one.select(*_SPELLINGS) for one in spellings[::-1]).drop_nulls("hash")
    copied = pl.col("logged") + ""  # so that the texts of the others can be freed
    return rows.filter(pl.col("hash").is_first_distinct()).with_columns(copied)


def _url_table(spellings: pl.DataFrame, settings: LogSettings) -> tuple[pl.DataFrame, pl.Series]:
    """The URL table of some spellings, and the row in it of each."""

    def describe(some: pl.DataFrame) -> pl.DataFrame:
        kinds = classify(some["logged"]).set(some["in_table"], None)  # a table lists only pages
        kinds = kinds.scatter(some["is_recorded"].arg_true(), "recorded")
        return describe_urls(some["logged"], kinds, settings)

    urls = Parts([*spellings.iter_slices(_URLS_AT_ONCE)] or [spellings]).concat(describe)
    # The spellings of one URL differ in what was dropped from them, so any may be the telling one.
    return distinct_urls(urls.with_columns(pl.col("probe", "robots_txt").any().over("id")))


def _checked(batches: Iterable[Batch], settings: LogSettings) -> Iterator[Batch]:
    """The same batches. A file that mostly could not be read is refused, after its last one."""
    for (name, is_table), file in groupby(batches, attrgetter("name", "is_table")):
        first, bad, lines = "", 0, 0
        for batch in file:
            first = first or batch.first_unparsed or ""
            bad += batch.tally.dropped[UNPARSED]
            lines += batch.lines - batch.tally.dropped["comment"]
            yield batch
        if 2 * bad > lines and is_table:
            raise SemwumError(
                f"Most of {name} cannot be read, first {first[:300]}. "
                "Write times like 2024-01-31 14:30:00, or name another column with `time_column=`."
            )
        if 2 * bad > lines:
            raise refusal(name, first, settings)
        if 100 * bad > (0 if is_table else lines):
            notes.warning(
                "%s: %d of its lines cannot be read. The first: %s", name, bad, first[:300]
            )
