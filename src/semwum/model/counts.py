"""A model's steps, sections and periods: the counts that the analyses and the RDF both show."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from semwum.core.arrays import scaled
from semwum.core.errors import SemwumError
from semwum.hierarchy import ROOT, Hierarchy
from semwum.logs import DAY
from semwum.model.contents import Contents
from semwum.sessions import Sessions

BROAD = 0.6  # a concept with this share of the views gives way to its children as a section
PERIODS = [  # the name, Polars' name, and the length in days
    ("hour", "1h", 1 / 24),
    ("3 hours", "3h", 1 / 8),
    ("6 hours", "6h", 1 / 4),
    ("day", "1d", 1),
    ("week", "1w", 7),
    ("month", "1mo", 30),
    ("quarter", "1q", 91),
    ("year", "1y", 365),
]
MAX_PERIODS, SESSIONS_PER_PERIOD = 45, 100  # a small log gets fewer periods, of about this size
MIN_COVERAGE = 0.9  # of a period that counts as complete: few logs have a session at midnight


def sections(hierarchy: Hierarchy, level: int | None = None) -> csr_array:
    """Pages by concepts: 1 for each section that a page is in. Every page is in at least one.

    Sections are the concepts at a `level`, where the root is 1. By default they are the root's
    children, and a broad one that has several groups of pages under it is replaced by its own.
    A page with no such concept that may be named is in the nearest one above.
    """
    if level is None:
        holds_several = hierarchy.named & (hierarchy.ancestry.sum(axis=0) > 1)
        branches = hierarchy.parents.T @ holds_several.astype(int)
        is_alone = hierarchy.parents @ (branches == 1) & holds_several
        is_divided = (hierarchy.pac >= BROAD) & (branches >= np.where(is_alone, 1, 2))
        is_divided[ROOT] = True
        while (unreached := is_divided & ~(hierarchy.parents @ is_divided))[ROOT + 1 :].any():
            is_divided[ROOT + 1 :] &= ~unreached[ROOT + 1 :]
        is_candidate = is_divided | hierarchy.parents @ is_divided
    elif level < 2:
        raise SemwumError("Level 1 is the whole site. Give `level=` as 2 or more.")
    else:
        is_candidate = hierarchy.levels <= level
    above = scaled(hierarchy.ancestry, columns=is_candidate & hierarchy.named)
    return ((above - above @ hierarchy.parents.astype(np.float32)) > 0).astype(np.float32)


def page_steps(sessions: Sessions) -> pl.DataFrame:
    """A row for each step to another page: its `session`, the `page` and the `next` one."""
    views, rows = sessions.views, sessions.rows
    at = np.flatnonzero((rows[:-1] == rows[1:]) & (views[:-1] != views[1:]))
    steps = pl.DataFrame({"session": rows[at], "page": views[at], "next": views[at + 1]})
    return steps.cast(pl.Int32)


def concept_steps(model: Contents, level: int | None = None) -> pl.DataFrame:
    """A row for each step between two pages that share no section, and each pair of theirs.

    The columns are the `session`, and the positions of the `concept` and the `target`.
    """
    within, steps = sections(model.hierarchy, level), page_steps(model.sessions)
    shared = within[steps["page"].to_numpy()].multiply(within[steps["next"].to_numpy()])
    pages, concepts = within.nonzero()
    members = pl.DataFrame({"page": pages, "concept": concepts}).cast(pl.Int32)
    return (
        steps.filter(np.diff(shared.indptr) == 0)
        .join(members, "page")
        .join(members.select(next="page", target="concept"), "next")
        .select("session", "concept", "target")
    )


def timed_sessions(sessions: Sessions) -> pl.DataFrame:
    """Each `session` with its start in `seconds` by the site's own clock, oldest first.

    Sessions with no time are left out, and so are the few that lie far from all the others.
    """
    seconds = pl.col("seconds")
    first, last = seconds.quantile(0.01, "linear"), seconds.quantile(0.99, "linear")
    reach = (last - first).clip(DAY)
    return (
        pl.DataFrame({"session": np.arange(len(sessions.starts)), "seconds": sessions.local_starts})
        .filter(seconds.is_finite())
        .filter(seconds.is_between(first - reach, last + reach))
        .sort("seconds")
    )


def periods(sessions: Sessions) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The hours, days, weeks or longer periods that suit a log's length, and what began in each.

    The first frame has each period's `start`, `end`, name, `sessions` and whether it is
    `complete`. The second has each timed `session` and the `position` of its period. The times are
    by the site's own clock, and have a zone only if that is UTC.
    """
    timed = timed_sessions(sessions)
    if not len(seconds := timed["seconds"].to_numpy()):
        time = pl.Datetime("ms", "UTC")
        schema = pl.Schema({"start": time, "end": time})
        schema.update(period=pl.String(), sessions=pl.Int64(), complete=pl.Boolean())
        return pl.DataFrame(schema=schema), pl.DataFrame(schema={"session": int, "position": int})
    only_dates = not (seconds % DAY).any()
    most = np.clip(len(seconds) / SESSIONS_PER_PERIOD, 12, MAX_PERIODS)
    shortest = max(np.ptp(seconds) / DAY / most, only_dates)
    name, every, _ = next((period for period in PERIODS if period[2] >= shortest), PERIODS[-1])

    extremes = pl.Series((seconds[[0, -1]] * 1000).astype(np.int64)).cast(pl.Datetime("ms", "UTC"))
    first, last = extremes.dt.truncate(every)
    starts = pl.datetime_range(first, last, every, time_unit="ms", eager=True)
    ends = starts.dt.offset_by(every)
    opens, closes = starts.dt.epoch("s").to_numpy(), ends.dt.epoch("s").to_numpy()
    covered = np.minimum(closes, seconds[-1] + only_dates * DAY) - np.maximum(opens, seconds[0])
    positions = opens.searchsorted(seconds, "right") - 1
    zone = "UTC" if sessions.utc_offsets is None else None
    table = {
        "start": starts.dt.replace_time_zone(zone),
        "end": ends.dt.replace_time_zone(zone),
        "period": name,
        "sessions": np.bincount(positions, minlength=len(starts)),
        "complete": covered >= MIN_COVERAGE * (closes - opens),
    }
    return pl.DataFrame(table), timed.select("session", position=positions)
