"""Splitting lines by a template such as `${client} [${time}] "${request}"`."""

import re
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import polars as pl

FIELD = re.compile(r"\$\{(\w+)\}")


def dissect(lines: pl.Series, template: str) -> pl.DataFrame:
    """The fields of each line, and whether it `fits`. Nothing is matched, only split: that is fast.

    A field `${_}` is left out, and one that is named twice is joined, with a space or for `rest`
    with a bar.
    """
    patterns = template.split('"')
    pieces = lines.str.splitn('"', len(patterns)).struct.unnest().get_columns()
    fields: dict[str, list[pl.Series]] = defaultdict(list)
    fits = [pl.lit(pieces[-1]).is_not_null()]
    for at, (piece, pattern) in enumerate(zip(pieces, patterns, strict=True), 1):
        lead, *rest = FIELD.split(pattern)
        if lead:
            fits.append(pl.lit(piece).str.starts_with(lead))
            piece = piece.str.slice(len(lead))
        if at < len(patterns):  # only the last piece may go on past its pattern
            if not rest:
                fits.append(pl.lit(piece) == "")
            elif trail := rest[-1]:
                fits.append(pl.lit(piece).str.ends_with(trail))
                piece, rest[-1] = piece.str.head(-len(trail)), ""
        for end, run in groupby(zip(rest[::2], rest[1::2], strict=True), key=itemgetter(1)):
            names, values = [name for name, _ in run], [piece]
            if end:
                *values, piece = piece.str.splitn(end, len(names) + 1).struct.unnest()
            for name, value in zip(names, values, strict=False):
                fields[name].append(value)
        fits.append(pl.lit(piece).is_not_null())
    fields.pop("_", None)
    joined = {
        name: parts[0]
        if len(parts) == 1
        else pl.concat_str(parts, separator="|" if name == "rest" else " ")
        for name, parts in fields.items()
    }
    return pl.select(pl.all_horizontal(fits).alias("fits")).with_columns(**joined)
