"""Reading logs and event tables into sessions."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from xopen import xopen

from semwum.arrays import offsets_of
from semwum.logs import Audit, Fingerprint, LogSettings
from semwum.logs.urls import page_key, shown_url
from semwum.sessions.pages import Pages, page_digest
from semwum.sessions.weighted import Sessions
from semwum.tables import read_table

_LINE = r'^(?<client>\S+) \S+ \S+ \[(?<time>[^\]]+)\] "GET (?<page>\S+)[^"]*" (?:200|304) (?<bytes>\S+)(?: "[^"]*" "(?<agent>[^"]*)")?'


def read_sessions(
    inputs: Any, settings: LogSettings = LogSettings(), *, skip: Iterable[Fingerprint] = ()
) -> tuple[Sessions, Audit]:
    """The sessions of some logs or event tables, and the account of their lines."""
    read = [
        _views(one, settings) for one in (inputs if isinstance(inputs, list | tuple) else [inputs])
    ]
    views, lines = pl.concat(frame for frame, _ in read), sum(n for _, n in read)
    urls = views["page"].value_counts().sort("count", "page")["page"].to_list()
    pages = Pages.of(sorted({page_key(url): shown_url(url) for url in urls}.values()))
    views = views.with_columns(
        pl.col("page").replace_strict(urls, pages.find(urls))
    ).with_row_index()
    views = views.with_columns(
        start=pl.col("time").min().over("session"), first=pl.col("index").min().over("session")
    )
    views = views.sort("start", "first", "time", "index")
    sizes = np.full(len(pages), np.nan)
    medians = views.filter(pl.col("bytes") > 0).group_by("page").agg(pl.col("bytes").median())
    sizes[medians["page"].to_numpy()] = medians["bytes"].to_numpy()
    heads = views.group_by("first", maintain_order=True).agg(pl.len(), pl.first("start", "visitor"))
    sessions = Sessions(
        pages=replace(pages, sizes=sizes),
        offsets=offsets_of(heads["len"].to_numpy()),
        views=views["page"].to_numpy(),
        seconds=views.select(-pl.col("time").diff(-1).over("first")).to_series().to_numpy(),
        starts=heads["start"].to_numpy(),
        visitors=np.array([page_digest("v" + name) for name in heads["visitor"]], np.uint64),
    )
    return sessions.recounted(), Audit(lines, len(views), {"other": lines - len(views)})


def _views(source: Any, settings: LogSettings) -> tuple[pl.DataFrame, int]:
    if isinstance(source, pl.DataFrame) or ".log" not in str(source):
        wanted: dict[str, list[str]] = {
            c: [] for c in ("page", "session", "visitor", "time", "bytes")
        }
        frame = read_table(source, wanted, optional=list(wanted)[1:])
        frame = frame.with_columns(
            pl.lit(None, pl.String).alias(c) for c in wanted if c not in frame
        )
        frame = frame.with_columns(
            pl.col("time").cast(float, strict=False), visitor=pl.coalesce("visitor", "session")
        )
        lines = len(frame)
    else:
        with xopen(source, "rb") as file:
            text = pl.Series(file.read().decode(errors="replace").splitlines())
        lines = len(text)
        frame = (
            text.str.extract_groups(_LINE)
            .struct.unnest()
            .with_columns(pl.col("agent").fill_null(""))
        )
        frame = frame.filter(
            pl.col("page").str.contains(r"^[^?]*(/[^./?]*|\.html?|\.php)(\?|$)"),
            ~pl.col("agent").str.contains(r"(?i)bot|spider|crawl|slurp|feed|http|curl"),
        ).with_columns(
            pl.col("time").str.to_datetime("%d/%b/%Y:%H:%M:%S %z").dt.epoch("s").cast(float),
            visitor=pl.col("client") + pl.col("agent"),
            session=pl.lit(None, pl.String),
        )
    if frame["session"].is_null().all():
        frame = frame.sort("visitor", "time", maintain_order=True)
        new = (pl.col("visitor") != pl.col("visitor").shift()) | (
            pl.col("time").diff() > settings.gap_minutes * 60
        )
        frame = frame.with_columns(session=new.fill_null(True).cum_sum().cast(pl.String))
    return frame.select(
        "session", "visitor", "time", "page", pl.col("bytes").cast(float, strict=False)
    ), lines
