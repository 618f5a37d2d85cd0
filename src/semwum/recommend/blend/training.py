"""Learning blend from a site's own sessions.

Samples come from sessions that the statistics behind their features have not counted, so the
networks learn how far each estimate holds for visits that are yet to come.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from semwum.arrays import Ints, Mask, batches, offsets_of
from semwum.recommend.blend import constants as const
from semwum.recommend.blend import samples
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.features import TABLES, feature_sets
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.lookups import ColdStartLookup, NextLookup, RelatedLookup
from semwum.recommend.blend.network import GatingNetwork, Samples
from semwum.recommend.blend.statistics import GlobalStats, Statistics
from semwum.sessions import Sessions
from semwum.workers import results, share, workers

SamplesByTask = dict[str, list[Samples]]


@dataclass(frozen=True, eq=False)
class TrainingData:
    sessions: Sessions
    profiles: Ints  # the index of each session's profile
    attributes: PageAttributes
    members: csr_array  # attributes by pages
    without: tuple[str, ...]  # globs of the features to leave out
    seed: int = 0

    def statistics(self, chosen: Ints) -> Statistics:
        """The statistics of some of the sessions, taken to be in order of time."""
        views = FirstViews(self.sessions.take(chosen))
        return Statistics.of(views, self.attributes, self.members, self.profiles[chosen])


def train(data: TrainingData) -> tuple[Statistics, dict[str, GatingNetwork]]:
    """The statistics of all sessions, and a network for each task that has any sample."""
    newest_first = np.flatnonzero(data.sessions.distinct > 1)[::-1]
    size = min(ceil(len(newest_first) / const.FOLDS), const.HELD_OUT_SESSIONS) or 1
    folds = list(batches(newest_first, size))[: ceil(const.HELD_OUT_SESSIONS / size)]
    pages = max(int(data.sessions.pages.shared.sum()), 1)
    rounds = min(ceil(const.COLD_PAGES * const.COLD_PARTS / pages), const.COLD_ROUNDS)
    queries = int(np.clip(const.QUERIES_PER_PAGE * pages, const.MIN_QUERIES, const.MAX_QUERIES))
    with threadpool_limits(1), workers() as pool:  # the tasks already fill the cores
        shared = share(pool, data)
        warm = [pool.submit(_fold_samples, shared, fold, queries // len(folds)) for fold in folds]
        cold = [pool.submit(_cold_start_samples, shared, number) for number in range(rounds)]
        fits = [
            pool.submit(_fit, t, data.seed, *(cold if t == "cold_start" else warm)) for t in TABLES
        ]
        counting = pool.submit(TrainingData.statistics, shared, np.arange(len(data.sessions)))
        warm, cold = [], []  # so that the samples are freed once they are learned
        *networks, stats = results([*fits, counting], "Learning to recommend")
    return stats, {task: one for task, one in zip(TABLES, networks, strict=True) if one}


def _fold_samples(data: TrainingData, fold: Ints, most: int) -> SamplesByTask:
    """A run of sessions is held out, and those just before it count as the most recent."""
    rng = np.random.default_rng(data.seed)
    stats = data.statistics(np.r_[fold.max() + 1 : len(data.sessions), : fold.min()])
    held_out, pages = data.sessions.take(fold), data.sessions.pages

    def sampled(
        task: str, lookup: Callable[..., Candidates], labelled: Iterable[samples.LabelledQuery]
    ) -> list[Samples]:
        usable = [
            one
            for one in labelled
            if pages.recommendable[one.target] and stats.has_usage(one.query.views)
        ]
        lookup, features = partial(lookup, stats, data.attributes), feature_sets(data.without)[task]
        return samples.make_samples(lookup, features, usable[:most], len(pages), rng)

    return {
        "next": sampled("next", NextLookup, samples.next_queries(held_out)),
        "related": sampled("related", RelatedLookup, samples.related_queries(held_out, rng)),
    }


def _cold_start_samples(data: TrainingData, round_number: int) -> SamplesByTask:
    """Some pages are removed from most sessions, and the other sessions say what follows them."""
    sessions, pages = data.sessions, data.sessions.pages
    series, part = divmod(round_number, const.COLD_PARTS)
    rng = np.random.default_rng(data.seed + series)
    new = rng.permutation(len(pages)) % const.COLD_PARTS == part
    latest = np.arange(len(sessions))[-const.COLD_SESSIONS :]
    held_out = (latest + series + part) % const.COLD_TEST_PARTS == 0
    views = FirstViews(_without_pages(sessions.take(latest[~held_out]), new))
    overall = GlobalStats.of(views, data.attributes, data.members)
    labelled = samples.cold_start_queries(sessions.take(latest[held_out]), new)
    usable = [one for one in labelled if pages.recommendable[one.target]][: const.MIN_QUERIES]
    lookup = partial(ColdStartLookup, overall, data.attributes)
    features = feature_sets(data.without)["cold_start"]
    return {"cold_start": samples.make_samples(lookup, features, usable, len(pages), rng)}


def _without_pages(sessions: Sessions, pages: Mask) -> Sessions:
    kept = ~pages[sessions.views]
    offsets = offsets_of(np.bincount(sessions.rows[kept], minlength=len(sessions)))
    return replace(
        sessions, offsets=offsets, views=sessions.views[kept], seconds=sessions.seconds[kept]
    )


def _fit(task: str, seed: int, *found: SamplesByTask) -> GatingNetwork | None:
    blocks = [block for some in found for block in some[task] if len(block.weights)]
    joined = [np.concatenate(arrays, axis=-2) for arrays in zip(*blocks, strict=True)]
    return GatingNetwork.train(Samples(*joined), seed) if blocks else None
