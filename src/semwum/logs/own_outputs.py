"""Recognising the files that semwum writes, which a folder of logs may also hold."""

import re

import polars as pl

_STARTS = {
    "a model": re.compile(rb"PK\x03\x04.{26}(?:model/|semwum\.json)", re.DOTALL),
    "a report": re.compile(rb"<!doctype html>(?=.*semwum)", re.DOTALL),
    "a widget file": re.compile(rb'// semwum|\{"pages":\[\{"title"'),
    "an export": re.compile(rb'(?:@base|@prefix|<\?xml|<urn:|\[\{"@id).*?urn:semwum:', re.DOTALL),
}


def own_output(head: bytes) -> str | None:
    """Which of semwum's outputs starts with these bytes, as in `a model`. Tables are not told."""
    return next((kind for kind, start in _STARTS.items() if start.match(head)), None)


def is_own_table(events: pl.DataFrame) -> bool:
    """Whether these events were written by `semwum sessions -o`, whose visitors are digests."""
    if "visitor" not in events or "session" not in events or events.is_empty():
        return False
    return events["visitor"].cast(pl.String).str.contains("^v[0-9a-f]{16}$").fill_null(False).all()
