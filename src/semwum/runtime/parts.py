"""A table that is too large to hold, as parts that are worked on one at a time.

A few parts stay in memory, and more are spilled to temporary files. On Dask the workers keep them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add, call, getitem, methodcaller
from typing import Any, TypeVar

import polars as pl

from semwum.runtime.packing import Packed, Spilled, SpillFile
from semwum.runtime.workers import CORES, cluster, share

PART_ROWS = 640_000
_AT_ONCE = 4  # the parts of a table that may be in memory together

Result = TypeVar("Result")
Step = Callable[[pl.LazyFrame], pl.LazyFrame]


@dataclass(frozen=True, eq=False, repr=False)
class Parts:
    """A table in one or more parts, any of which may be empty.

    `filter`, `select`, `with_columns` and `pipe` are lazy, and see one part at a time. The other
    methods make a pass over the parts. Their `task` is called with a part and then the `args`, in
    which another table stands for its own part of that number.
    """

    parts: Sequence[Any]  # see `_lazy`
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, frames: Iterable[pl.DataFrame]) -> "Parts":
        """A part for each frame. Only the first few are held."""
        pool, file, rows = cluster(), None, 0
        parts: list[Any] = []
        for frame in frames:
            if pool:
                parts.append(share(pool, Packed.of(frame)))
            elif (rows := rows + len(frame)) <= _AT_ONCE * PART_ROWS:
                parts.append(frame)
            else:
                parts.append(Packed.of(frame, file := file or SpillFile()))
        return cls(parts)

    def pipe(self, step: Step) -> "Parts":
        return replace(self, steps=(*self.steps, step))

    def filter(self, *conditions: Any, **values: Any) -> "Parts":
        return self._lazily("filter", conditions, values)

    def select(self, *columns: Any, **named: Any) -> "Parts":
        return self._lazily("select", columns, named)

    def with_columns(self, *columns: Any, **named: Any) -> "Parts":
        return self._lazily("with_columns", columns, named)

    def beside(self, other: "Parts") -> "Parts":
        """The columns of this table and of one with the same rows. Neither may have lazy steps."""
        assert not (self.steps or other.steps)
        return Parts(list(zip(self.parts, other.parts, strict=True)))

    def map(self, task: Callable[..., pl.DataFrame], *args: Any) -> "Parts":
        """The table of the frames that a task gives."""
        return self.split(lambda *given: [task(*given)], 1, *args)[0]

    def split(
        self, task: Callable[..., Sequence[pl.DataFrame]], count: int, *args: Any
    ) -> list["Parts"]:
        """As `map`, for a task that gives `count` frames."""
        if pool := cluster():
            lists = self._submitted(partial(_packed, None, task), args)
            return [Parts([pool.submit(getitem, one, n) for one in lists]) for n in range(count)]
        kept = partial(_packed, SpillFile(), task) if len(self.parts) > _AT_ONCE else task
        return [Parts(parts) for parts in zip(*self.results(kept, *args), strict=True)]

    def results(self, task: Callable[..., Result], *args: Any) -> Iterator[Result]:
        """What a task gives for each part, in turn."""
        if cluster():
            futures = self._submitted(task, args)
            while futures:
                yield futures.pop(0).result()
            return
        job, tables = _job(task, (self, *args))
        with ThreadPoolExecutor(min(CORES, _AT_ONCE)) as pool:
            yield from (pool.map if len(self.parts) > 1 else map)(job, *tables)

    def serialised(self, task: Callable[..., bytes], *args: Any) -> list[bytes | Spilled]:
        """The bytes that a task gives for each part. Those of a large table are spilled."""
        results = self.results(task, *args)
        return list(map(SpillFile().append, results) if len(self.parts) > _AT_ONCE else results)

    def sum(self, task: Callable[..., Result], *args: Any) -> Result:
        """What a task gives for each part, added up."""
        return reduce(add, self.results(task, *args))

    def concat(self, task: Callable[..., pl.DataFrame] = pl.DataFrame, *args: Any) -> pl.DataFrame:
        """The parts, or the frames that a task gives for them, as one frame."""
        return pl.concat(self.results(task, *args), how="diagonal_relaxed", rechunk=True)

    def aggregate(self, by: str | Sequence[str], *values: pl.Expr) -> pl.DataFrame:
        """A `group_by` over all parts, whose `values` are applied to their own results too.

        So they may be sums and extremes, but no means. With no `by` there is one row.
        """

        def grouped(rows: pl.LazyFrame) -> pl.LazyFrame:
            return rows.group_by(by).agg(values) if by else rows.select(values)

        def merged(frames: list[pl.DataFrame]) -> pl.DataFrame:
            return _collected(pl.concat(frames), [grouped]) if len(frames) > 1 else frames[0]

        found: list[pl.DataFrame] = []
        for frame in self.pipe(grouped).results(pl.DataFrame):
            found.append(frame)
            if sum(map(len, found)) > 2 * len(found[0]) + PART_ROWS:
                found = [merged(found)]
        return merged(found)

    def sums(self, *by: str, **values: pl.Expr | int) -> pl.DataFrame:
        """The sum of each value over the rows that share the columns `by`."""
        return self.with_columns(**values).aggregate(by, pl.sum(*values))

    def distinct(self, column: str) -> pl.Series:
        """The values of a column, each once, without null."""
        return self.aggregate(column)[column].drop_nulls()

    def count(self) -> int:
        """The number of rows."""
        return self.select(rows=pl.len()).sum(pl.DataFrame.item)

    def blank(self) -> pl.DataFrame:
        """The columns, with no row."""
        return replace(self, parts=self.parts[:1]).pipe(pl.LazyFrame.clear).concat()

    def regrouped(self, key: pl.Expr, count: int) -> "Parts":
        """The rows in `count` parts, in their order. A row's part is its `key` modulo `count`."""
        if count == 1 and len(self.parts) == 1:
            return self

        def pieces(rows: pl.DataFrame) -> list[pl.DataFrame]:
            numbered = rows.with_columns(_part=key % count)
            found = numbered.partition_by("_part", as_dict=True, include_key=False)
            return [found.get((number,), rows.clear()) for number in range(count)]

        return Parts([list(table.parts) for table in self.split(pieces, count)])

    def _lazily(self, method: str, args: Sequence[Any], named: dict[str, Any]) -> "Parts":
        reusable = (list(arg) if isinstance(arg, Iterator) else arg for arg in args)
        return self.pipe(methodcaller(method, *reusable, **named))

    def _submitted(self, task: Callable[..., Any], args: Sequence[Any]) -> list[Any]:
        pool, (job, tables) = cluster(), _job(task, (self, *args))
        assert pool
        there = share(pool, job)
        return [pool.submit(call, there, *parts) for parts in zip(*tables, strict=True)]


def _job(task: Callable[..., Any], args: Sequence[Any]) -> tuple[Callable[..., Any], list[Any]]:
    """A function of one part of each table among `args`, which calls the task; and their parts."""
    without_parts = [replace(arg, parts=()) if isinstance(arg, Parts) else arg for arg in args]
    return partial(_run, task, without_parts), [arg.parts for arg in args if isinstance(arg, Parts)]


def _run(task: Callable[..., Any], args: Sequence[Any], *parts: Any) -> Any:
    given = iter(parts)
    return task(*(_collected(next(given), a.steps) if isinstance(a, Parts) else a for a in args))


def _collected(part: Any, steps: Sequence[Step]) -> pl.DataFrame:
    if isinstance(part, pl.DataFrame) and not steps:
        return part
    return reduce(pl.LazyFrame.pipe, steps, _lazy(part)).collect(engine="in-memory").rechunk()


def _lazy(part: Any) -> pl.LazyFrame:
    """A part is anything with a `lazy()`, a list of those end to end, or a pair side by side."""
    if isinstance(part, list):
        return pl.concat(map(_lazy, part), how="diagonal")
    if isinstance(part, tuple):
        return pl.concat(map(_lazy, part), how="horizontal")
    return part.lazy()


def _packed(
    file: SpillFile | None, task: Callable[..., Sequence[pl.DataFrame]], *args: Any
) -> list[Packed]:
    return [Packed.of(frame, file) for frame in task(*args)]
