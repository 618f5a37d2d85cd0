"""Pages whose visitors treat them as belonging elsewhere in the hierarchy."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from semwum.analysis.naming import iri_of, label_of, titles_of, url_of
from semwum.analysis.registry import analysis
from semwum.analysis.significance import binomial_tail, discoveries
from semwum.core.arrays import (
    TINY,
    Ints,
    Mask,
    largest,
    scaled,
    top_n,
    top_n_product,
    unit_rows,
    without_diagonal,
)
from semwum.hierarchy import ROOT
from semwum.model import Model, page_steps, sections
from semwum.sessions import Sessions
from semwum.traffic import MIN_VISITORS

MAX_PAGES, MAX_SESSIONS = 4_000, 200_000  # the most visited, and the latest
MIN_SECTION_PAGES = 3
MIN_RATIO = 1.5  # of the vote for the suggested section to that for the page's own
INDEX_SHARE, INDEX_LIFT = 0.2, 1.5  # of the steps within a section; over chance
# These were chosen on seeds 0 to 9 of benchmarks/misfiled.py.
NEARNESS = (1, 0.5, 0.3)  # of two views that are one, two and three steps apart
LOOKALIKES, CONTEXT_PAGES = 30, 2_000  # pages that vote for their likeness, and that measure it
SECTION_FLOOR, CONCEPT_FLOOR, CONCEPT_WEIGHT = 0.005, 0.002, 0.5
PRIOR_NEIGHBOURS = 5  # a page with so many gets half its score


@analysis
def misfiled(model: Model, top: int | None = None, level: int | None = None) -> pl.DataFrame:
    """The pages that are browsed with another section of the site than their own.

    A page's neighbours in sessions, their neighbours, and the pages with the likest neighbours
    vote for their own concepts. A page is listed if another section wins clearly, and its steps
    to and from that section are beyond chance, at a false discovery rate of 1%.

    Parameters
    ----------
    model
        A mined model.
    top
        The most pages to return. By default all.
    level
        The level of the concepts, where the root is 1. By default the site's main sections.

    Returns
    -------
    polars.DataFrame
        A row for each `page`, with the highest `score` first: its `title`, the labels and IRIs of
        its `concept` and the `suggested` one, and its `own_steps` and `suggested_steps`.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import misfiled
    >>> misfiled(semwum.load("site.semwum")).columns[:4]
    ['page', 'title', 'concept', 'suggested']
    """
    hierarchy, sessions = model.hierarchy, latest_sessions(model)
    within = sections(hierarchy, level)
    is_section = (within.sum(axis=0) >= MIN_SECTION_PAGES) & (np.arange(len(hierarchy)) != ROOT)
    is_section &= ~hierarchy.from_urls | ~hierarchy.claimed.any()
    is_section &= (is_section @ hierarchy.closure.astype(int)) == 1  # none has another below it
    concepts = np.flatnonzero(is_section)
    pages = most_visited(sessions, within @ is_section > 0)
    if len(concepts) < 2 or len(pages) < 2:
        return _described(model, pl.DataFrame(schema=_FOUND), top)
    members = within[pages][:, concepts].toarray()
    claims = hierarchy.claims[pages] if hierarchy.claimed.any() else within[pages]
    claims = _row_shares(claims.astype(np.float32))

    pairs = distinct_steps(sessions, pages)
    steps = step_matrix(pairs, len(pages))
    voters = _Voters(sessions, pages, steps)
    votes = voters.shares(_row_shares(csr_array(members))).toarray()
    own, rivals = (votes * members).sum(axis=1), votes * (1 - members)
    surprise = -np.log(own + SECTION_FLOOR)
    surprise -= CONCEPT_WEIGHT * np.log(
        (voters.shares(claims) * claims.sign()).sum(axis=1) + CONCEPT_FLOOR
    )
    neighbours = np.diff(steps.indptr)

    each, taken, totals = np.arange(len(pages)), steps @ members, steps.sum(axis=1)
    chances = (totals @ members - totals[:, None] * members) / (
        totals.sum() - totals[:, None]
    ).clip(TINY)
    p_values = binomial_tail(taken, totals[:, None], chances)
    own_steps = (taken * members).max(axis=1)
    is_rival = (rivals >= MIN_RATIO * own[:, None]) & (taken > own_steps[:, None])
    # A page that holds its own section together, as an index does, stays there.
    is_index = own_steps > INDEX_SHARE * (members @ (taken * members).sum(axis=0)) / 2
    is_index &= own_steps > INDEX_LIFT * totals * (chances * members).sum(axis=1)
    is_rival &= ~is_index[:, None]
    is_rival &= discoveries(p_values.ravel(), p_values.size).reshape(p_values.shape)
    best = (rivals * is_rival).argmax(axis=1)
    backing = pairs.filter(members[pairs["next"], best[pairs["page"]]] > 0).unique(
        ["page", "visitor"]
    )
    people = np.bincount(backing["page"], minlength=len(pages))
    found = {
        "page": pages,
        "concept": concepts[(members * (1 + votes)).argmax(axis=1)],
        "suggested": concepts[best],
        "score": surprise * neighbours / (neighbours + PRIOR_NEIGHBOURS),
        "own_steps": own_steps.astype(np.int64),
        "suggested_steps": taken[each, best].astype(np.int64),
    }
    is_listed = (
        is_rival[each, best] & (people >= MIN_VISITORS) & sessions.pages.recommendable[pages]
    )
    return _described(model, pl.DataFrame(found, _FOUND).filter(is_listed), top)


_FOUND = {"page": int, "concept": int, "suggested": int, "score": float}
_FOUND |= {"own_steps": int, "suggested_steps": int}


def _described(model: Model, found: pl.DataFrame, top: int | None) -> pl.DataFrame:
    found = found.sort("score", "page", descending=[True, False]).slice(0, top)
    ends = ("concept", "suggested")
    return found.insert_column(1, titles_of(model, found["page"])).with_columns(
        url_of(model, "page"),
        *(name(model.hierarchy, end) for name in (label_of, iri_of) for end in ends),
    )


def latest_sessions(model: Model) -> Sessions:
    """As many of the latest sessions as it takes to judge a hierarchy."""
    sessions = model.sessions
    if len(sessions) <= MAX_SESSIONS:
        return sessions
    return sessions.take(np.flatnonzero(sessions.lengths > 1)[-MAX_SESSIONS:])


def most_visited(sessions: Sessions, among: Mask) -> Ints:
    """The pages to judge. The home page is not one, as it is near to everything."""
    pages = np.flatnonzero(among & (sessions.view_counts > 0))
    pages = np.setdiff1d(pages, sessions.pages.find(["/"]))
    return pages[largest(sessions.session_counts[pages], MAX_PAGES)]


def distinct_steps(sessions: Sessions, pages: Ints) -> pl.DataFrame:
    """Each `session` and its `visitor`, with a `page` and a `next` one that it stepped between.

    Pages are positions in `pages`. A pair is there once in each order, however often it was taken.
    """
    places, steps = _places(sessions, pages), page_steps(sessions)
    ends = places[steps["page"].to_numpy()], places[steps["next"].to_numpy()]
    pairs = steps.select("session", page=np.minimum(*ends), next=np.maximum(*ends))
    pairs = pairs.filter(pl.col("page") >= 0).unique()
    pairs = pl.concat([pairs, pairs.select("session", page="next", next="page")])
    return pairs.with_columns(visitor=sessions.visitors[pairs["session"].to_numpy()])


def step_matrix(pairs: pl.DataFrame, size: int) -> csr_array:
    """Pages by pages: the count of `distinct_steps`."""
    cells = pairs["page"].to_numpy(), pairs["next"].to_numpy()
    return csr_array((np.ones(len(pairs)), cells), (size, size))


def _places(sessions: Sessions, pages: Ints) -> Ints:
    places = np.full(len(sessions.pages), -1, np.int32)
    places[pages] = np.arange(len(pages))
    return places


def _row_shares(matrix: csr_array) -> csr_array:
    return scaled(matrix, rows=1 / matrix.sum(axis=1).clip(TINY))


class _Voters:
    """For each page, the other pages that say where it belongs."""

    def __init__(self, sessions: Sessions, pages: Ints, steps: csr_array) -> None:
        self._neighbours = _row_shares(self._damped(steps))
        views, rows = _places(sessions, pages)[sessions.views], sessions.rows
        near = csr_array(steps.shape)
        for gap, weight in enumerate(NEARNESS, 1):
            one, other = views[:-gap], views[gap:]
            at = (rows[:-gap] == rows[gap:]) & (one != other) & (np.minimum(one, other) >= 0)
            near += csr_array((np.full(at.sum(), weight), (one[at], other[at])), steps.shape)
        contexts = unit_rows(self._damped(near + near.T)[:, :CONTEXT_PAGES]).astype(np.float32)
        degrees = np.diff(steps.indptr)
        weighted = scaled(contexts, rows=degrees / (degrees + PRIOR_NEIGHBOURS))
        likeness = without_diagonal(top_n_product(contexts, weighted.T, LOOKALIKES + 1))
        self._lookalikes = _row_shares(top_n(likeness, LOOKALIKES) ** 2)

    @staticmethod
    def _damped(counts: csr_array) -> csr_array:
        """Neither one busy link nor a page that everyone passes through decides a vote."""
        roots = counts.sqrt()
        return scaled(roots, columns=roots.sum(axis=0).clip(1) ** -0.5)

    def shares(self, ballots: csr_array) -> csr_array:
        """Pages by concepts: the share of the vote, given how each page divides its own."""
        walk = self._neighbours
        first, returning = walk @ ballots, (walk * walk.T).sum(axis=1)
        second = scaled(
            walk @ first - scaled(ballots, rows=returning), rows=1 / (1 - returning).clip(0.01)
        )
        return (first + second.maximum(0) + self._lookalikes @ ballots) / 3
