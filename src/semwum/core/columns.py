"""Steps on columns of text that Polars lacks."""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import xor

import numpy as np
import polars as pl

from semwum.core.arrays import scrambled

_DIGESTED_BYTES = 512
_TEXTS_IN_CACHE = 1000  # so many are digested at once, which is far faster than all


def per_distinct(
    frame: pl.DataFrame, keys: list[str], derive: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Add the columns that `derive` makes from some others, working on each distinct value once."""
    hashes = [pl.col(key).hash(seed) for seed, key in enumerate(keys) if frame[key].count()]
    rows = frame.with_columns(_key=reduce(xor, hashes) if hashes else pl.lit(0)).select("_key")
    firsts = rows["_key"].arg_unique()
    derived = derive(frame.select(keys)[firsts])
    if len(firsts) == 1:
        return frame.with_columns(column.new_from_index(0, len(frame)) for column in derived)
    places = rows.join(rows[firsts].with_row_index(), "_key", "left", maintain_order="left")
    return frame.with_columns(derived[places["index"]])


def for_chosen(
    values: pl.Series,
    chosen: pl.Series,
    derive: Callable[[pl.Series], pl.Series],
    others: pl.Series | None = None,
) -> pl.Series:
    """What `derive` makes of the chosen values alone, and elsewhere `others` or null."""
    places = chosen.arg_true()
    derived = derive(values[places])
    whole = derived.clear(len(values)) if others is None else others.clone()
    return whole.scatter(places, derived) if len(places) else whole


def take(frame: pl.DataFrame, rows: pl.Series | np.ndarray) -> pl.DataFrame:
    """Some rows of a frame, with no work for the columns that are all null."""
    filled = [column.name for column in frame if column.count()]
    taken = frame.select(filled)[rows]
    return pl.DataFrame(taken[c.name] if c.name in filled else c.clear(len(rows)) for c in frame)


def first_of(cases: Mapping[str, pl.Expr | pl.Series], dtype: pl.DataType) -> pl.Expr:
    """The name of the first case that holds, or null."""
    return pl.coalesce(pl.when(holds).then(pl.lit(name, dtype)) for name, holds in cases.items())


def commonest(counts: pl.DataFrame, group: str, spelling: str, count: str) -> pl.DataFrame:
    """The row of each group's commonest spelling, by group. Ties go by the alphabet."""
    ranked = counts.sort(group, count, spelling, descending=[False, True, False])
    return ranked.filter(pl.col(group).is_first_distinct())


def digests(texts: pl.Series) -> pl.Series:
    """A 64-bit name for each text that, unlike Polars' own hash, no release will change."""
    slices = texts.fill_null("").cast(pl.Binary).to_frame().iter_slices(_TEXTS_IN_CACHE)
    found = [_digests(part.to_series()) for part in slices]
    return pl.Series(np.concatenate([np.empty(0, np.uint64), *found]))


def _digests(encoded: pl.Series) -> np.ndarray:
    longest = min(encoded.bin.size().to_numpy().max(initial=1), _DIGESTED_BYTES)
    width = -(-int(longest) // 8)
    words = np.array(encoded.to_list(), f"S{8 * width}").view("<u8").reshape(-1, width)
    places = scrambled(np.arange(1, width + 1, dtype=np.uint64))
    return scrambled((scrambled(words ^ places) - scrambled(places)).sum(1, np.uint64))
