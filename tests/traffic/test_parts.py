"""What is read does not depend on the number of parts, or on where they are. All is synthetic."""

from copy import deepcopy
from dataclasses import fields, is_dataclass, replace
from random import Random

import numpy as np
import polars as pl
import pytest

import semwum
from browsing import CRAWLER, PAGES, SITE, log_of, visits
from log_lines import NOON, line, save
from recording import recorded, records
from semwum.runtime import workers
from semwum.sessions import DailyCounts, read
from semwum.traffic.requests import history

SETTINGS = semwum.LogSettings(exclude=PAGES[5], conversions={"north": "/*/north/"})


def varied_lines(visit, random):
    """A visit that may also send records, meet a broken link, send a form or sign in."""
    page, at = visit.pages[-1], visit.times[-1]
    elsewhere = replace(visit, address=f"2001:db8:{visit.address.split('.')[2]}::1")
    last_steps = [
        visit.line("/lost/", at + 20, page, status=404),
        visit.line("/write/", at + 40, page, method="POST", status=303),
        visit.line("/account/", at + 20, page),
        visit.line("/closed/", at + 20, page, status=random.choice([200, 403, 403])),
        visit.line(f"{page}?utm_source=letter", at + 3000, "https://blog.example.net/a"),
        visit.line(PAGES[0], at + 20, PAGES[11]),
    ]
    lines = random.choice([visit.lines(), recorded(visit), visit.lines() + records(elsewhere)])
    return [*lines, random.choice(last_steps)]


def varied_log(seed):
    """Such visits, with the staff's, a scanner's and a crawler's, and some lines twice."""
    random = Random(seed)
    lines = log_of(visits(90, seed), lambda visit: varied_lines(visit, random))
    lines += [line("/rota/", 9 * n, f"10.0.{n}.1", referrer=f"{SITE}/") for n in range(5)]
    lines += [line("/.env", n, f"203.0.{n}.9", status=404) for n in range(9)]
    lines += [line(page, 40_000 * n, agent=CRAWLER) for n, page in enumerate(PAGES[:9])]
    lines += random.sample(lines, 30)
    random.shuffle(lines)
    return lines


def plain(value):
    """A result as nested lists, in which NaN equals NaN."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return np.nan_to_num(value, nan=-1).tolist() if isinstance(value, np.ndarray) else value


def facts(inputs):
    reading = read(inputs, SETTINGS)
    found = {
        "counts": reading.counts(),
        "sessions": reading.sessions,
        "withheld": reading.withheld().rows(),
        "crawls": reading.crawls(),
        "broken links": reading.broken_links(),
        "conversions": reading.conversions(SETTINGS),
        "widget": reading.widget_visits(),
        "days": DailyCounts.of(reading.traffic),
        "urls": reading.stored(reading.sessions.arrivals).urls,
    }
    assert all(found.values())
    return plain(found), len(reading.views.parts)


@pytest.mark.parametrize(("seed", "rows", "parts"), [(0, 600, 2), (1, 150, 8)])
def test_parts_give_what_the_whole_gives(tmp_path, monkeypatch, seed, rows, parts):
    table = pl.DataFrame(
        {"visitor": [f"v{n % 9}" for n in range(30)], "page": PAGES[:10] * 3}
    ).with_columns(time=NOON + 20 * pl.int_range(30))
    inputs = [save(tmp_path / "log", varied_log(seed)), table]
    whole, _ = facts(inputs)
    assert ("/rota/", 5, 1) in [row[:3] for row in whole["withheld"]]  # the staff count once
    monkeypatch.setattr(history, "PART_ROWS", rows)
    assert facts(inputs) == (whole, parts)


def test_an_update_meets_repeated_lines_whether_or_not_it_adds_parts(tmp_path, monkeypatch):
    lines = log_of(visits(60))
    whole = semwum.mine(save(tmp_path / "all", lines), blend=False)
    monkeypatch.setattr(history, "PART_ROWS", 120)
    model, counts = semwum.mine(save(tmp_path / "0", lines[:80]), blend=False), []
    for night, part in enumerate([lines[70:170], lines[160:]], 1):
        model.save(tmp_path / "model")
        model, _ = semwum.update(semwum.load(tmp_path / "model"), save(tmp_path / f"{night}", part))
        counts.append(len(model.history.requests))
    assert counts == [2, 2]
    assert plain(model.sessions) == plain(whole.sessions)
    assert model.audit.dropped["duplicate"] > 0


def test_a_model_whose_history_is_on_disk_can_be_saved_and_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "PART_ROWS", 25)
    model = semwum.mine(save(tmp_path / "log", log_of(visits(60))), blend=False)
    assert not any(isinstance(part, bytes) for part in model.history.requests)
    model.save(tmp_path / "model")
    assert semwum.load(tmp_path / "model").history == deepcopy(model.history)


@pytest.mark.slow
def test_workers_keep_the_parts_and_give_the_same(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    log = save(tmp_path / "log", varied_log(2))
    whole, _ = facts(log)
    monkeypatch.setattr(history, "PART_ROWS", 600)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        workers.scheduler(cluster.scheduler_address),
    ):
        assert facts(log) == (whole, 2)
        assert all(
            isinstance(part, distributed.Future) for part in read(log).history.requests.parts
        )
