"""Recognising the formats of many small logs at once, as a CDN or a load balancer writes them.

Recognising one file takes far longer than parsing its few lines, and they show little of a format.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl

from semwum.logs.fields import BROWSER
from semwum.logs.formats import LogFormat, is_comment
from semwum.logs.recognition import PLAIN_PATH, has_header, recognise
from semwum.logs.requests import parse_requests, split_lines
from semwum.logs.settings import LogSettings

MIN_FILES = 20  # fewer are left to be recognised one by one
_END_BYTES = 1 << 12  # a file's sample is this much from each end


def shared_formats(texts: Mapping[str, bytes], settings: LogSettings) -> dict[str, LogFormat]:
    """The format of each file that is like enough others, from the whole text of each by name."""
    samples = {name: _ends(text) for name, text in texts.items() if not has_header(text)}
    return _formats({name: lines for name, lines in samples.items() if lines.strip()}, settings)


def _ends(text: bytes) -> bytes:
    """The first and the last lines of a text, each with its newline."""
    text = text.removesuffix(b"\n") + b"\n"
    cut = text.find(b"\n", _END_BYTES) + 1 or len(text)
    return text[:cut] + text[max(text.rfind(b"\n", 0, -_END_BYTES) + 1, cut) :]


def _formats(samples: dict[str, bytes], settings: LogSettings) -> dict[str, LogFormat]:
    """One format if it reads all the files alike. Otherwise each set of like files starts anew."""
    if len(samples) < MIN_FILES or not (format := recognise(b"".join(samples.values()), settings)):
        return {}
    kinds = _kinds_of_file(samples, format, settings)
    if len(kinds) == 1:
        return dict.fromkeys(samples, format) if kinds["is_readable"].item() else {}
    items, found = list(samples.items()), dict[str, LogFormat]()
    for files in kinds["file"].to_list():
        found |= _formats(dict(items[file] for file in sorted(files)), settings)
    return found


def _kinds_of_file(
    samples: dict[str, bytes], format: LogFormat, settings: LogSettings
) -> pl.DataFrame:
    """A row for each set of files that the format reads alike: each `file`, and `is_readable`."""
    lines = split_lines(b"".join(samples.values()))
    requests = parse_requests(lines, format, settings.date_order)
    counts = [sample.count(b"\n") for sample in samples.values()]
    table = pl.DataFrame({"file": np.arange(len(counts)).repeat(counts), "line": lines})
    table = table.with_row_index("row").join(requests, "row", "left")
    is_read, url = pl.col("time").is_not_null(), pl.col("url")
    files = table.group_by("file", maintain_order=True).agg(
        pl.col(requests.drop("row").columns).is_not_null().any().name.prefix("has_"),
        is_readable=is_read.sum() >= (~is_read & ~is_comment(format)).sum().clip(1),
        misses_agents=(
            pl.col("line").str.contains(BROWSER) & ~pl.col("agent").str.contains(BROWSER)
        ).any(),
        has_dashes=url.filter(url.str.contains(PLAIN_PATH)).str.ends_with("-").any(),
    )
    return files.group_by(pl.exclude("file"), maintain_order=True).agg("file")
