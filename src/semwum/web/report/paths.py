"""The path that is typical of each profile: one that several people really took."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semwum.arrays import Ints
from semwum.sessions import Sessions
from semwum.sessions.pages import MIN_VISITORS

LONGEST = 4
STAYING = 0.2  # a path grows by a page only if this share of its sessions go that way,
LEAST_SHARE = 0.015  # and this share of the profile's
_BREAK = -1  # a page that may not be shown, or the end of a session


@dataclass(frozen=True)
class TypicalPath:
    pages: list[str]
    sessions: int  # of the profile, that view these pages one straight after another


def typical_paths(sessions: Sessions, assignment: Ints) -> dict[int, TypicalPath]:
    """By profile: its most telling step from page to page, extended for as long as many follow."""
    trail, rows = _trail(sessions)
    steps = pl.DataFrame(
        {
            "at": np.arange(len(trail) - 1),
            "here": trail[:-1],
            "next": trail[1:],
            "session": rows[:-1],
            "visitor": sessions.visitors[rows[:-1]],
            "profile": assignment[rows[:-1]],
        }
    ).filter(pl.col("here") != _BREAK, pl.col("next") != _BREAK)
    count = pl.col("sessions").cast(float)
    firsts = (
        _support(steps, "profile", "here", "next")
        .with_columns(telling=count**2 / count.sum().over("here", "next"))
        .filter("shared")
        .sort("telling", "here", "next", descending=True)
        .unique("profile", keep="first")
        .select("profile", "here", "next")
    )
    groups = steps.join(firsts, firsts.columns).partition_by(firsts.columns, as_dict=True)
    paths, least = {}, LEAST_SHARE * np.bincount(assignment)
    for (profile, *step), takers in groups.items():
        pages, taken = _extended(step, takers, trail, least[profile])
        paths[profile] = TypicalPath([sessions.pages.urls[page] for page in pages], taken)
    return paths


def _trail(sessions: Sessions) -> tuple[Ints, Ints]:
    """All views without reloads, with a break after each session; and the session of each."""
    views = np.where(sessions.pages.recommendable[sessions.views], sessions.views, _BREAK)
    ends = sessions.offsets[1:]
    trail = np.insert(views, ends, _BREAK)
    rows = np.insert(sessions.rows, ends, np.arange(len(sessions)))
    moved = np.diff(trail, prepend=_BREAK - 1) != 0
    return trail[moved], rows[moved]


def _extended(
    path: list[int], takers: pl.DataFrame, trail: Ints, least: float
) -> tuple[list[int], int]:
    """`takers` has a row for each place `at` which the path starts in the trail."""
    while len(path) < LONGEST:
        at = takers["at"].to_numpy()
        ways = pl.concat(
            [
                takers.with_columns(page=trail[at + len(path)], forward=True),
                takers.with_columns(pl.col("at") - 1, page=trail[at - 1], forward=False),
            ]
        ).filter(~pl.col("page").is_in([_BREAK, *path]))
        followed = _support(ways, "page", "forward").filter(
            "shared", pl.col("sessions") >= max(STAYING * takers["session"].n_unique(), least)
        )
        if followed.is_empty():
            break
        page, forward, *_ = followed.sort("sessions", "forward", "page").row(-1)
        takers = ways.filter(page=page, forward=forward)
        path = [*path, page] if forward else [page, *path]
    return path, takers["session"].n_unique()


def _support(steps: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return steps.group_by(keys).agg(
        sessions=pl.col("session").n_unique(), shared=pl.col("visitor").n_unique() >= MIN_VISITORS
    )
