"""Learning blend from a site's own sessions.

Samples come from sessions that the statistics behind their features have not counted, so the
networks learn how far each estimate holds for visits that are yet to come.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import ceil

import numpy as np
from threadpoolctl import threadpool_limits

from semwum.core.arrays import Ints, Mask, batches, offsets_of
from semwum.recommend.base import Usage
from semwum.recommend.blend import constants as const
from semwum.recommend.blend import samples
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.features import TABLES, feature_sets
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.lookups import LOOKUPS, ColdStartLookup
from semwum.recommend.blend.network import GatingNetwork, Samples
from semwum.recommend.blend.page_graphs import PageGraphs
from semwum.recommend.blend.statistics import GlobalStats, SiteFacts, Statistics
from semwum.runtime.workers import results, share, workers
from semwum.sessions import Sessions

SamplesByTask = dict[str, list[Samples]]


@dataclass(frozen=True, eq=False)
class TrainingData:
    sessions: Sessions
    profiles: Ints  # the index of each session's profile
    site: SiteFacts
    without: tuple[str, ...]  # globs of the features to leave out
    seed: int = 0

    @classmethod
    def of(cls, usage: Usage, without: tuple[str, ...], seed: int) -> "TrainingData":
        site = SiteFacts(*PageAttributes.of(usage.hierarchy), PageGraphs.of(usage))
        return cls(usage.sessions, usage.audiences.assignment, site, without, seed)

    @property
    def sampled_candidates(self) -> int:
        """How many of a query's candidates are kept as a sample."""
        wanted = const.SAMPLED_PER_ROOT * len(self.sessions.pages) ** 0.5
        return int(np.clip(wanted, const.MIN_SAMPLED, const.MAX_SAMPLED))

    def statistics(self, chosen: Ints | None = None) -> Statistics:
        """The statistics of all the sessions, or of some that are taken to be in order of time."""
        chosen = np.arange(len(self.sessions)) if chosen is None else chosen
        views = FirstViews(self.sessions.take(chosen))
        return Statistics.of(views, self.site, self.profiles[chosen])


def train(data: TrainingData, quick: bool = False) -> tuple[Statistics, dict[str, GatingNetwork]]:
    """The statistics of all sessions, and a network for each task.

    If `quick`, only the one for `next` is trained, and only on the newest folds.
    """
    newest_first = np.flatnonzero(np.diff(data.sessions.offsets) > 1)[::-1]
    size = min(ceil(len(newest_first) / const.FOLDS), const.HELD_OUT_SESSIONS) or 1
    folds = list(batches(newest_first, size))[: ceil(const.HELD_OUT_SESSIONS / size)]
    pages = max(int(data.sessions.pages.shared.sum()), 1)
    rounds = min(ceil(const.COLD_PAGES * const.COLD_PARTS / pages), const.COLD_ROUNDS)
    queries = int(np.clip(const.QUERIES_PER_PAGE * pages, const.MIN_QUERIES, const.MAX_QUERIES))
    most, tasks = queries // max(len(folds), 1), list(TABLES)
    if quick:
        folds, rounds, tasks = folds[: const.QUICK_FOLDS], 0, ["next"]
    with threadpool_limits(1), workers() as pool:  # the tasks already fill the cores
        shared = share(pool, data)
        warm = [pool.submit(_fold_samples, shared, fold, most, tasks) for fold in folds]
        cold = [pool.submit(_cold_start_samples, shared, number) for number in range(rounds)]
        counting = pool.submit(TrainingData.statistics, shared)
        fits = [
            pool.submit(_fit, shared, t, *(cold if t == "cold_start" else warm)) for t in TABLES
        ]
        warm, cold = [], []  # so that the samples are freed once they are learned
        stats, *networks = results([counting, *fits], "Learning to recommend")
    return stats, dict(zip(TABLES, networks, strict=True))


def _fold_samples(data: TrainingData, fold: Ints, most: int, tasks: Sequence[str]) -> SamplesByTask:
    """A run of sessions is held out, and those just before it count as the most recent."""
    rng = np.random.default_rng(data.seed)
    stats = data.statistics(np.r_[fold.max() + 1 : len(data.sessions), : fold.min()])
    held_out, recommendable = data.sessions.take(fold), data.sessions.pages.recommendable

    def is_usable(one: samples.LabelledQuery) -> bool:
        return recommendable[one.target] and stats.has_usage(one.query.views)

    mixed = held_out.take(rng.permutation(len(fold)))  # the rate of returns varies from day to day
    labelled = {
        "next": islice(filter(is_usable, samples.next_queries(held_out)), most),
        "related": islice(filter(is_usable, samples.related_queries(held_out, rng)), most),
        "return": islice(samples.return_queries(mixed), int(const.RETURN_QUERIES * most)),
    }
    return {
        task: samples.make_samples(
            partial(LOOKUPS[task], stats, data.site.attributes),
            feature_sets(data.without)[task],
            list(queries),
            const.SAMPLED_RETURNS if task == "return" else data.sampled_candidates,
            rng,
        )
        for task, queries in labelled.items()
        if task in tasks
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
    # A new page's content is known only if the hierarchy or the site lists it, and is up to date.
    described = pages.declared & (rng.random(len(pages)) < const.COLD_DESCRIBED)
    overall = GlobalStats.of(views, data.site, new & described)
    labelled = samples.cold_start_queries(sessions.take(latest[held_out]), new)
    usable = [one for one in labelled if pages.recommendable[one.target]][: const.MIN_QUERIES]
    lookup = partial(ColdStartLookup, overall, data.site.attributes)
    features = feature_sets(data.without)["cold_start"]
    return {
        "cold_start": samples.make_samples(lookup, features, usable, data.sampled_candidates, rng)
    }


def _without_pages(sessions: Sessions, pages: Mask) -> Sessions:
    kept = ~pages[sessions.views]
    offsets = offsets_of(np.bincount(sessions.rows[kept], minlength=len(sessions)))
    return replace(
        sessions, offsets=offsets, views=sessions.views[kept], seconds=sessions.seconds[kept]
    )


def _fit(data: TrainingData, task: str, *found: SamplesByTask) -> GatingNetwork:
    blocks = [block for some in found for block in some.get(task, []) if len(block.weights)]
    if not blocks:
        features = feature_sets(data.without)[task]
        return GatingNetwork.untrained(len(features.priors), len(features.names))
    joined = [np.concatenate(arrays) for arrays in zip(*blocks, strict=True)]
    return GatingNetwork.train(Samples(*joined), const.EPOCHS[task], data.seed)
