"""Training samples: queries from held-out sessions, each with the page that it should find."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import nan
from typing import NamedTuple

import numpy as np

from semwum.core.arrays import Ints, Mask, offsets_of
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.index import NONE, grouped_order
from semwum.recommend.blend.network import Samples, quantised
from semwum.recommend.blend.queries import Query
from semwum.sessions import Sessions

_BLOCK_QUERIES = 100  # so that the arrays of a block stay in the cache
_TINY = 1e-30


class LabelledQuery(NamedTuple):
    query: Query
    target: int


def next_queries(sessions: Sessions) -> Iterator[LabelledQuery]:
    """Each beginning of a session that is followed by a page not yet viewed."""
    urls = sessions.pages.urls
    for views, seconds in _visits(sessions):
        for at in range(1, len(views)):
            if views[at] not in views[:at]:
                query = Query(views[:at], [*seconds[: at - 1], nan], urls[views[at - 1]])
                yield LabelledQuery(query, views[at])


def return_queries(sessions: Sessions) -> Iterator[LabelledQuery]:
    """Each beginning of a session, with the next page if it is a recent one and otherwise NONE."""
    for views, seconds in _visits(sessions):
        for at in range(1, len(views)):
            query = Query(views[:at], [*seconds[: at - 1], nan], "")
            yield LabelledQuery(query, views[at] if views[at] in views[:at] else NONE)


def related_queries(sessions: Sessions, rng: np.random.Generator) -> Iterator[LabelledQuery]:
    """Each session without one of its pages, for a few pages chosen at random."""
    for views, seconds in _visits(sessions):
        pages = list(dict.fromkeys(views))
        rng.shuffle(pages)
        for hidden in pages[: const.HIDDEN_PAGES * (len(pages) > 1)]:
            rest = [at for at, page in enumerate(views) if page != hidden]
            query = Query([views[at] for at in rest], [seconds[at] for at in rest], "")
            yield LabelledQuery(query, hidden)


def cold_start_queries(sessions: Sessions, new: Mask) -> Iterator[LabelledQuery]:
    """The latest views of each `new` page, alone, with the page that followed."""
    urls, rows = sessions.pages.urls, sessions.rows
    pages, following = sessions.views[:-1], sessions.views[1:]
    usable = (rows[:-1] == rows[1:]) & new[pages] & sessions.pages.public[pages] & ~new[following]
    counts = np.zeros(len(urls), int)
    for page, target in np.column_stack([pages, following])[usable][::-1].tolist():
        counts[page] += 1
        if counts[page] <= const.COLD_QUERIES_PER_PAGE:
            yield LabelledQuery(Query([page], [nan], urls[page]), target)


def make_samples(
    lookup: Callable[[list[Query]], Candidates],
    features: FeatureSet,
    labelled: list[LabelledQuery],
    count: int,
    rng: np.random.Generator,
) -> list[Samples]:
    """Samples of `count` candidates a query, in blocks of queries of like length.

    A target that is no candidate becomes NONE, or is left out if no feature scores NONE.
    """
    labelled = sorted(labelled, key=lambda one: len(one.query.views))
    starts = range(0, len(labelled), _BLOCK_QUERIES)
    blocks = (zip(*labelled[at : at + _BLOCK_QUERIES], strict=True) for at in starts)
    return [
        _sample(lookup(list(queries)), features, np.array(targets), count, rng)
        for queries, targets in blocks
    ]


def _sample(
    c: Candidates, features: FeatureSet, targets: Ints, count: int, rng: np.random.Generator
) -> Samples:
    """Each target, and a priority sample (Duffield et al. 2007) of its query's other candidates."""
    values = features.values(c)
    untrained = features.untrained_scores(values)
    possible = c.eligible & (untrained > 0)
    is_target = (c.pages == targets[c.queries]) & possible
    is_target |= c.is_none & possible & (np.bincount(c.queries, is_target) == 0)[c.queries]
    sizes = (np.sqrt(untrained) + const.SAMPLING_FLOOR) * possible
    priorities = np.where(is_target, np.inf, sizes / (1 - rng.random(len(sizes))))
    starts, found = offsets_of(np.bincount(c.queries)), c.queries[is_target]
    at = starts[found, None] + np.arange(count + 1)
    last = starts[found + 1, None] - 1  # its copies pad a short list, with no weight
    chosen = grouped_order(c.queries, priorities)[np.minimum(at, last)]
    present = (at <= last) & possible[chosen]
    chosen, threshold = chosen[:, :-1], np.where(present, priorities[chosen], 0)[:, -1:]
    # The first priority that was left out is the threshold. A weight is 1 / P(being sampled).
    weights = np.maximum(threshold / (sizes[chosen] + _TINY), 1) * present[:, :-1]
    weights[:, 0] = 1
    flat = chosen.ravel()  # a value of length 1 is that of all the candidates
    estimates, inputs = features.arrays([v.T[flat].T if v.shape[-1] > 1 else v for v in values])
    return Samples(
        estimates.T.copy().reshape(*chosen.shape, len(estimates)),
        quantised(inputs).T.copy().reshape(*chosen.shape, len(inputs)),
        weights.astype(np.float32),
    )


def _visits(sessions: Sessions) -> Iterator[tuple[list[int], list[float]]]:
    """Sessions of several pages. Every other one has no dwell times, as many callers give none."""
    views, seconds = sessions.views.tolist(), sessions.seconds.tolist()
    for session, (start, end) in enumerate(pairwise(sessions.offsets.tolist())):
        visit = slice(start, min(end, start + const.QUERY_VIEWS))
        if len(views[visit]) > 1:
            yield views[visit], seconds[visit] if session % 2 else [nan] * len(views[visit])
