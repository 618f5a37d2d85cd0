"""The path that best sets each profile apart, of those that several people really took."""

import numpy as np
import polars as pl

from semwum.analysis.registry import analysis
from semwum.core.arrays import Ints
from semwum.model import Model
from semwum.sessions import Sessions
from semwum.traffic import MIN_VISITORS

MAX_LENGTH = 4
MIN_FOLLOWING = 0.2  # a path grows by a page only if this share of its sessions go that way,
MIN_SHARE = 0.05  # and this share of the profile's
_BREAK = -1  # a page that may not be shown, or the end of a session


@analysis
def profile_paths(model: Model) -> pl.DataFrame:
    """Each profile's most telling step from page to page, extended for as long as many follow.

    Parameters
    ----------
    model
        A mined model.

    Returns
    -------
    polars.DataFrame
        A row for each `profile` in which three different visitors take the same step. `pages` is
        the list of URLs. `sessions` of the profile view them one straight after another, reloads
        aside, which is this `share` of the profile's.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import profile_paths
    >>> profile_paths(semwum.load("site.semwum"))["pages"][0][0]
    '/admissions/'
    """
    sessions, assignment = model.sessions, model.audiences.assignment
    sequence, rows = _view_sequence(sessions)
    steps = pl.DataFrame(
        {
            "at": np.arange(len(sequence) - 1),
            "here": sequence[:-1],
            "next": sequence[1:],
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
    paths, sizes = [], np.bincount(assignment).tolist()
    for (position, *step), occurrences in sorted(groups.items()):
        pages, taken = _extended(step, occurrences, sequence, MIN_SHARE * sizes[position])
        urls = [sessions.pages.urls[page] for page in pages]
        paths.append((model.profiles[position].id, urls, taken, taken / sizes[position]))
    schema = {"profile": int, "pages": list[str], "sessions": int, "share": float}
    return pl.DataFrame(paths, schema, orient="row")


def _view_sequence(sessions: Sessions) -> tuple[Ints, Ints]:
    """All views without reloads, with a break after each session; and the session of each."""
    views = np.where(sessions.pages.recommendable[sessions.views], sessions.views, _BREAK)
    ends = sessions.offsets[1:]
    sequence = np.insert(views, ends, _BREAK)
    rows = np.insert(sessions.rows, ends, np.arange(len(sessions)))
    moved = np.diff(sequence, prepend=_BREAK - 1) != 0
    return sequence[moved], rows[moved]


def _extended(
    path: list[int], occurrences: pl.DataFrame, sequence: Ints, least: float
) -> tuple[list[int], int]:
    """The path, grown at either end while `least` sessions take it; and how many do.

    `occurrences` has a row for each place `at` which the path starts in the sequence.
    """
    while len(path) < MAX_LENGTH:
        at = occurrences["at"].to_numpy()
        ways = pl.concat(
            [
                occurrences.with_columns(page=sequence[at + len(path)], forward=True),
                occurrences.with_columns(pl.col("at") - 1, page=sequence[at - 1], forward=False),
            ]
        ).filter(~pl.col("page").is_in([_BREAK, *path]))
        followed = _support(ways, "page", "forward").filter(
            "shared",
            pl.col("sessions") >= max(MIN_FOLLOWING * occurrences["session"].n_unique(), least),
        )
        if followed.is_empty():
            break
        page, forward, *_ = followed.sort("sessions", "forward", "page").row(-1)
        occurrences = ways.filter(page=page, forward=forward)
        path = [*path, page] if forward else [page, *path]
    return path, occurrences["session"].n_unique()


def _support(steps: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For each value of the keys, its `sessions`, and whether enough visitors `shared` it."""
    return steps.group_by(keys).agg(
        sessions=pl.col("session").n_unique(), shared=pl.col("visitor").n_unique() >= MIN_VISITORS
    )
