"""Training samples: queries from held-out sessions, each with the page that it should find."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import nan
from typing import NamedTuple

import numpy as np

from semwum.arrays import Ints, Mask, offsets_of
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.index import grouped_order
from semwum.recommend.blend.network import Samples
from semwum.recommend.blend.queries import Query
from semwum.sessions import Sessions

_BLOCK_QUERIES, _BLOCK_CELLS = 200, 8_000_000  # bound a block's memory; cells are queries x pages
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


def related_queries(sessions: Sessions, rng: np.random.Generator) -> Iterator[LabelledQuery]:
    """Each session without one of its pages, for a few pages chosen at random."""
    for views, seconds in _visits(sessions):
        pages = list(dict.fromkeys(views))
        rng.shuffle(pages)
        for hidden in pages[: const.HIDDEN_PAGES]:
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
    page_count: int,
    rng: np.random.Generator,
) -> list[Samples]:
    """Samples of the queries whose target is a candidate, in blocks of queries of like length."""
    labelled = sorted(labelled, key=lambda one: len(one.query.views))
    size = min(max(_BLOCK_CELLS // page_count, 1), _BLOCK_QUERIES)
    blocks = (zip(*labelled[at : at + size], strict=True) for at in range(0, len(labelled), size))
    return [
        _sample(lookup(list(queries)), features, np.array(targets), rng)
        for queries, targets in blocks
    ]


def _sample(
    c: Candidates, features: FeatureSet, targets: Ints, rng: np.random.Generator
) -> Samples:
    """Each target, and a priority sample (Duffield et al. 2007) of its query's other candidates."""
    estimates, inputs = features.compute(c)
    untrained = estimates.sum(axis=0)
    is_target = (c.pages == targets[c.queries]) & c.eligible & (untrained > 0)
    sizes = (np.sqrt(untrained) + const.SAMPLING_FLOOR) * c.eligible
    priorities = np.where(is_target, np.inf, sizes / (1 - rng.random(len(sizes))))
    starts, found = offsets_of(np.bincount(c.queries)), c.queries[is_target]
    at = starts[found, None] + np.arange(const.SAMPLED_CANDIDATES + 1)
    last = starts[found + 1, None] - 1  # an ineligible candidate, which pads a short list
    chosen = grouped_order(c.queries, priorities)[np.minimum(at, last)]
    chosen, threshold = chosen[:, :-1], priorities[chosen[:, -1:]]
    # The first priority that was left out is the threshold. A weight is 1 / P(being sampled).
    weights = np.maximum(threshold / (sizes[chosen] + _TINY), 1) * c.eligible[chosen]
    weights[:, 0] = 1
    return Samples(estimates.take(chosen, 1), inputs.take(chosen, 1), weights.astype(np.float32))


def _visits(sessions: Sessions) -> Iterator[tuple[list[int], list[float]]]:
    """Sessions of several pages. Every other one has no dwell times, as many callers give none."""
    views, seconds = sessions.views.tolist(), sessions.seconds.tolist()
    for session, (start, end) in enumerate(pairwise(sessions.offsets.tolist())):
        visit = slice(start, min(end, start + const.QUERY_VIEWS))
        if len(set(views[visit])) > 1:
            yield views[visit], seconds[visit] if session % 2 else [nan] * len(views[visit])
