"""Pages that are used together, but that neither the hierarchy nor a link brings together."""

from collections import Counter
from math import comb

import numpy as np
import polars as pl
from scipy.sparse import triu
from scipy.special import pdtrc

from semwum.analysis.registry import analysis
from semwum.arrays import Ints, Mask, descending, largest
from semwum.hierarchy import rows_of
from semwum.model import Model
from semwum.sessions import MIN_VISITORS, Sessions

MAX_PAGES = 2_000  # only the most visited are paired,
MAX_SESSION_PAGES = 30  # and only in sessions of up to so many pages
BROAD = 0.8  # a concept with this share of the views is no nearer than the root
MIN_SESSIONS, MIN_LIFT = 5, 2
MAX_P_VALUE = 0.01  # of a Poisson test, with Bonferroni's correction for all pairs of pages
MAX_APPEARANCES = 2  # of one page in the list


@analysis
def distant_pairs(model: Model, top: int = 10) -> pl.DataFrame:
    """Pairs of pages that may deserve a link.

    The same sessions view both, though the pages share only broad concepts and nobody went
    straight from either to the other.

    Parameters
    ----------
    model
        A mined model.
    top
        The most pairs to return.

    Returns
    -------
    polars.DataFrame
        A row for each `page` and `target`, best first by `sessions * ln(lift)`. `page_section` and
        `target_section` are the labels of their largest concepts that are not broad. `sessions`
        view both, which is `lift` times as many as chance gives.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import distant_pairs
    >>> distant_pairs(semwum.load("site.semwum")).columns
    ['page', 'target', 'page_section', 'target_section', 'sessions', 'lift']
    """
    sessions, hierarchy = model.sessions, model.hierarchy
    narrow = np.flatnonzero((hierarchy.pac < BROAD) & hierarchy.named)
    narrow = narrow[descending(hierarchy.counts[narrow])]
    sections = hierarchy.ancestry[:, narrow]
    eligible = np.flatnonzero(sessions.pages.recommendable & (sections.sum(axis=1) > 0))
    eligible = np.setdiff1d(eligible, sessions.pages.find(["/"]))  # home is near to everything
    pages = eligible[largest(sessions.session_counts[eligible], MAX_PAGES)]
    sections = sections[pages]
    usable = np.flatnonzero((sessions.distinct >= 2) & (sessions.distinct <= MAX_SESSION_PAGES))
    viewed = sessions.weights[usable][:, pages]
    viewed.data = np.ones(viewed.nnz)

    together = triu(viewed.T @ viewed, 1, format="coo")
    alone, count = viewed.sum(axis=0), together.data
    expected = alone[together.row] * alone[together.col] * _chance(sessions.distinct[usable])
    is_near = ((sections @ sections.T).toarray() > 0) | _adjacent(sessions, pages)
    is_common = count >= np.maximum(MIN_SESSIONS, MIN_LIFT * expected)
    is_clear = pdtrc(count - 1, expected) * comb(len(pages), 2) <= MAX_P_VALUE
    strong = np.flatnonzero(~is_near[together.row, together.col] & is_common & is_clear)
    strength = count[strong] * np.log(count[strong] / expected[strong])

    columns, concepts = viewed.tocsc(), rows_of(sections)
    rows: list[tuple[str | float, ...]] = []
    appearances: Counter[int] = Counter()
    for at in strong[descending(strength)].tolist():
        if len(rows) >= top:
            break
        pair = int(together.row[at]), int(together.col[at])
        if any(appearances[page] >= MAX_APPEARANCES for page in pair):
            continue
        both = np.intersect1d(*(columns[:, [page]].indices for page in pair))
        if len(np.unique(sessions.visitors[usable[both]])) >= MIN_VISITORS:
            appearances.update(pair)
            urls = (sessions.pages.urls[pages[page]] for page in pair)
            labels = (hierarchy.labels[narrow[min(concepts[page])]] for page in pair)
            rows.append((*urls, *labels, len(both), len(both) / expected[at]))
    schema = dict.fromkeys(["page", "target", "page_section", "target_section"], str)
    return pl.DataFrame(rows, {**schema, "sessions": int, "lift": float}, orient="row")


def _chance(lengths: Ints) -> float:
    """The chance that a view of one page and a view of another are in the same session.

    It is one in the number of sessions, or more where a few long sessions hold much of the views.
    """
    if not len(lengths):
        return 0
    return max(1 / len(lengths), (lengths * (lengths - 1.0)).sum() / float(lengths.sum()) ** 2)


def _adjacent(sessions: Sessions, pages: Ints) -> Mask:
    """These pages by these pages: whether anyone viewed one straight after the other."""
    places = np.full(len(sessions.pages), len(pages))  # all other pages share a spare last place
    places[pages] = np.arange(len(pages))
    views, is_step = places[sessions.views], np.diff(sessions.rows) == 0
    stepped = np.zeros((len(pages) + 1, len(pages) + 1), bool)
    stepped[views[:-1][is_step], views[1:][is_step]] = True
    return (stepped | stepped.T)[:-1, :-1]
