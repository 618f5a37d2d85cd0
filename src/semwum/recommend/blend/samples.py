"""Training samples: queries from held-out sessions, each with the page that it should find."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from semwum.core.arrays import TINY, Floats, Ints, Mask, batches, first_places
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.candidates import Candidates, Sampler
from semwum.recommend.blend.feature_set import FeatureSet
from semwum.recommend.blend.index import NONE, strongest
from semwum.recommend.blend.network import Samples, quantised
from semwum.recommend.blend.queries import LAST, Queries
from semwum.sessions import Sessions

BLOCK_QUERIES = 300  # so that the arrays of a block stay in the cache


class LabelledQueries(NamedTuple):
    views: Ints  # positions by queries: the latest views, padded with NONE to two or more
    targets: Ints

    def take(self, chosen: Ints | Mask) -> "LabelledQueries":
        return LabelledQueries(self.views[:, chosen], self.targets[chosen])


def next_queries(sessions: Sessions) -> LabelledQueries:
    """Each beginning of a session that is followed by a page not yet viewed."""
    first = first_places(sessions.rows, sessions.views, len(sessions.pages))
    return _beginnings(sessions, np.setdiff1d(first, sessions.offsets))


def return_queries(sessions: Sessions) -> LabelledQueries:
    """Each beginning of a session, with the next page, which may have been viewed."""
    return _beginnings(sessions, np.setdiff1d(np.arange(len(sessions.views)), sessions.offsets))


def related_queries(sessions: Sessions, rng: np.random.Generator) -> LabelledQueries:
    """Each session without one of its pages, for a few pages chosen at random."""
    first = first_places(sessions.rows, sessions.views, len(sessions.pages))
    most = np.full(len(sessions), const.HIDDEN_PAGES)
    hidden = first[strongest(sessions.rows[first], rng.random(len(first)), most)]
    rows, targets = sessions.rows[hidden], sessions.views[hidden]
    views = _views_before(sessions, rows, sessions.offsets[rows + 1])
    return LabelledQueries(np.where(views == targets, NONE, views), targets)


def cold_start_queries(sessions: Sessions, new: Mask) -> LabelledQueries:
    """The latest views of each `new` page, alone, with the page that followed."""
    pages, following = sessions.views[:-1], sessions.views[1:]
    steps = np.flatnonzero((np.diff(sessions.rows) == 0) & new[pages] & ~new[following])
    most = const.COLD_QUERIES_PER_PAGE * sessions.pages.public
    steps = steps[strongest(pages[steps], steps + 1.0, most)]
    return LabelledQueries(np.array([pages[steps], np.full(len(steps), NONE)]), following[steps])


def _beginnings(sessions: Sessions, ends: Ints) -> LabelledQueries:
    return LabelledQueries(_views_before(sessions, sessions.rows[ends], ends), sessions.views[ends])


def _views_before(sessions: Sessions, rows: Ints, ends: Ints) -> Ints:
    """Positions by queries: the views of some sessions, back from places in `sessions.views`."""
    starts = sessions.offsets[rows]
    at = ends - np.arange(1, min((ends - starts).max(initial=2), const.QUERY_VIEWS) + 1)[:, None]
    return np.where(at >= starts, sessions.views.take(at, mode="clip"), NONE)


def make_samples(
    lookup: Callable[[Queries, Sampler], Candidates],
    features: FeatureSet,
    labelled: LabelledQueries,
    urls: Sequence[str],
    rng: np.random.Generator,
) -> list[Samples]:
    """Samples of each query's candidates, in blocks of queries of like length."""
    count = np.clip(const.SAMPLED_PER_ROOT * len(urls) ** 0.5, const.MIN_SAMPLED, const.MAX_SAMPLED)
    lengths = len(labelled.views) - (labelled.views[::-1] != NONE).argmax(axis=0)
    blocks = []
    for chosen in batches(lengths.argsort(kind="stable"), BLOCK_QUERIES):
        views, targets = labelled.take(chosen)
        last_urls = [urls[page] for page in views[LAST].tolist()]
        queries = Queries.of_views(views[: lengths[chosen].max(initial=2)], last_urls)
        candidates = lookup(queries, partial(_sample_weights, targets, count, rng))
        blocks.append(_samples(candidates, features, targets))
    return blocks


def _sample_weights(
    targets: Ints, count: float, rng: np.random.Generator, c: Candidates, promise: Floats
) -> Floats:
    """A Poisson sample of about `count` candidates a query, with its target and NONE.

    A weight is 1 / P(being sampled if not the target). With the target weighted so too, its share
    of the sample is its chance given the sample, so that a small sample does not bias the network.
    """
    chances = np.minimum(count * c.normalised(promise**const.PROMISE_POWER * c.eligible), 1)
    chances[c.is_none] = 1
    is_sampled = (rng.random(len(chances)) < chances) | (c.pages == targets[c.queries])
    return is_sampled / (chances + TINY)


def _samples(c: Candidates, features: FeatureSet, targets: Ints) -> Samples:
    """A target that is no candidate becomes NONE, or is left out if no feature scores NONE."""
    estimates, inputs = features.arrays(c)
    possible = c.eligible & estimates.any(axis=0)
    is_target = (c.pages == targets[c.queries]) & possible
    is_target |= c.is_none & possible & (np.bincount(c.queries, is_target) == 0)[c.queries]
    is_answered = np.bincount(c.queries, is_target) > 0
    kept = possible & is_answered[c.queries]
    return Samples(
        np.bincount(c.queries[kept], minlength=len(targets))[is_answered],
        is_target[kept],
        c.sample_weights[kept].astype(np.float32),
        estimates.T[kept],
        quantised(inputs).T[kept],
    )
