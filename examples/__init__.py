"""A synthetic university department site, with audiences planted in its access log."""

import json
from pathlib import Path

import polars as pl

from semwum.io.files import PathLike, replacing
from semwum.tables import write_table
from semwum_examples.access_log import RESET_TOKENS, log_lines
from semwum_examples.audiences import AUDIENCES, planted_sessions
from semwum_examples.department import HIERARCHY, site_pages
from semwum_examples.searches import click_counts, page_text

__all__ = ["AUDIENCES", "FILES", "RESET_TOKENS", "planted_sessions", "site_pages", "write_site"]

FILES = ("access.log", "site.ttl", "clicks.csv", "pages.jsonl", "labels.csv")


def write_site(folder: PathLike) -> None:
    """Write FILES into a folder, the same on every run."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    pages = site_pages().values()
    texts = (json.dumps({"page": page.path, "text": page_text(page)}) + "\n" for page in pages)
    for name, content in {
        "access.log": "".join(log_lines()).encode(),
        "site.ttl": HIERARCHY.read_bytes(),
        "pages.jsonl": "".join(texts).encode(),
    }.items():
        with replacing(folder / name) as file:
            file.write(content)
    clicks = [(*pair, count) for pair, count in sorted(click_counts().items())]
    labels = [(page.path, page.topic) for page in pages]
    write_table(
        pl.DataFrame(clicks, ["query", "page", "clicks"], orient="row"), folder / "clicks.csv"
    )
    write_table(pl.DataFrame(labels, ["page", "label"], orient="row"), folder / "labels.csv")
