"""A real blog's log read night by night, beside the same log mined at once."""

import gzip
import logging
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import real_data

import semwum


def by_day(log):
    days = defaultdict(list)
    with gzip.open(log) as lines:
        for line in lines:
            days[line.partition(b"[")[2][:11]].append(line)
    return [b"".join(lines) for lines in days.values()]


def recommendable(model):
    pages = model.sessions.pages
    return set(np.array(pages.urls)[pages.recommendable])


def nightly(days, folder):
    """The model is saved and opened between runs, so only what it stores is carried over."""
    log, saved = folder / "access.log", folder / "site.semwum"
    for day in days:
        log.write_bytes(day)
        model = semwum.update(semwum.load(saved), log)[0] if saved.exists() else semwum.mine(log)
        model.save(saved)
    return model


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    blog = real_data("blogs/wordpress-2016.log.gz")
    days, at_once = by_day(blog), semwum.mine(blog)
    with tempfile.TemporaryDirectory() as scratch:
        updated = nightly(days, Path(scratch))
    for name, model in ((f"{len(days)} runs", updated), ("at once", at_once)):
        print(
            f"{name}: {len(model.sessions):,} sessions, {len(recommendable(model))} pages to offer"
        )
    print(f"pages that only one has: {len(recommendable(updated) ^ recommendable(at_once))}")
