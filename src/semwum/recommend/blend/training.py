"""Learning blend from a site's own sessions.

Samples come from sessions that the statistics behind their features have not counted, so the
networks learn how far each estimate holds for visits that are yet to come.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from threadpoolctl import threadpool_limits

from semwum.core.arrays import Ints
from semwum.recommend.base import Usage
from semwum.recommend.blend import constants as const
from semwum.recommend.blend import samples
from semwum.recommend.blend.attributes import PageAttributes
from semwum.recommend.blend.content import PageGraphs
from semwum.recommend.blend.features import TABLES, feature_sets
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.holdout import HoldoutTest
from semwum.recommend.blend.index import joined
from semwum.recommend.blend.lookups import LOOKUPS, ColdStartLookup
from semwum.recommend.blend.network import GatingNetwork, Samples
from semwum.recommend.blend.statistics import PageIndex, SiteFacts, Statistics
from semwum.runtime.workers import results, share, workers
from semwum.sessions import Sessions

Networks = dict[str, GatingNetwork]  # by task


@dataclass(frozen=True, eq=False)
class _Found:
    samples: dict[str, list[Samples]]  # by task
    stats: Statistics | None = None  # behind them, if the holdout test needs those


@dataclass(frozen=True, eq=False)
class TrainingData:
    sessions: Sessions
    profiles: Ints  # the index of each session's profile
    site: SiteFacts
    without: tuple[str, ...]  # globs of the features to leave out
    seed: int = 0

    @classmethod
    def of(cls, usage: Usage, without: tuple[str, ...], seed: int) -> "TrainingData":
        attributes, members = PageAttributes.of(usage.hierarchy)
        graphs = PageGraphs.of(usage, words=members[len(usage.hierarchy) :])
        site = SiteFacts(attributes, members, graphs, usage.sessions.pages.recommendable)
        return cls(usage.sessions, usage.audiences.assignment, site, without, seed)

    @property
    def latest(self) -> Ints:
        """The sessions that the networks learn from."""
        return np.arange(len(self.sessions))[-const.TRAINING_SESSIONS :]

    def statistics(self, chosen: Ints | None = None) -> Statistics:
        """The statistics of all the sessions, or of some that are taken to be in order of time."""
        chosen = np.arange(len(self.sessions)) if chosen is None else chosen
        return Statistics.of(FirstViews.of(self.sessions, chosen), self.site, self.profiles[chosen])


def train(data: TrainingData, quick: bool = False) -> tuple[Networks, HoldoutTest | None]:
    """A network for each task, and a test of that for `next` if there are enough sessions.

    If `quick`, only that one is trained, on the newest folds.
    """
    folds, tasks = _folds(data), ["next"] if quick else list(LOOKUPS)
    with threadpool_limits(1), workers() as pool:  # the tasks already fill the cores
        shared = share(pool, data)
        folds = folds[: const.QUICK_FOLDS] if quick else folds
        tested = _tested(data, folds[0]) if folds else np.zeros(0, int)
        warm = [pool.submit(_fold_samples, shared, fold, tasks, tested) for fold in folds]
        cold = [] if quick else [pool.submit(_cold_start_samples, shared)]
        fits = {
            t: pool.submit(_fit, shared, t, *(cold if t == "cold_start" else warm)) for t in TABLES
        }
        tests = [pool.submit(_test, shared, tested, warm[0], fits["next"])] if len(tested) else []
        warm, cold = [], []  # so that the samples are freed once they are learned
        done = results([*fits.values(), *tests], "Learning to recommend")
    return dict(zip(TABLES, done, strict=False)), done[-1] if tests else None


def _folds(data: TrainingData) -> list[Ints]:
    """Runs of sessions to hold out in turn, newest first, with enough steps in all."""
    wanted = const.STEPS_PER_PAGE * int(data.sessions.pages.shared.sum())
    wanted = int(np.clip(wanted, const.MIN_STEPS, const.MAX_STEPS))
    newest_first = data.latest[data.sessions.lengths[data.latest] > 1][::-1]
    steps = data.sessions.lengths[newest_first] - 1
    size = min(ceil(steps.sum() / const.FOLDS), wanted) or 1
    fold_of, count = (steps.cumsum() - steps) // size, ceil(wanted / size)
    return [newest_first[fold_of == fold][::-1] for fold in np.unique(fold_of)[:count]]


def _tested(data: TrainingData, fold: Ints) -> Ints:
    """The newest sessions of a fold, or none if half of it would be too few for a test."""
    steps_to_end = (data.sessions.lengths[fold[::-1]] - 1).cumsum()[::-1]
    most = min(steps_to_end[0] // 2, const.TEST_STEPS)
    return fold[(steps_to_end <= most) & (most >= const.MIN_TEST_CASES)]


def _fold_samples(data: TrainingData, fold: Ints, tasks: Sequence[str], tested: Ints) -> _Found:
    """A run of sessions is held out, and those just before it count as the most recent."""
    rng = np.random.default_rng(data.seed)
    stats = data.statistics(np.r_[fold[-1] + 1 : len(data.sessions), data.latest[0] : fold[0]])
    held_out = data.sessions.take(fold)

    def usable(queries: samples.LabelledQueries) -> samples.LabelledQueries:
        has_usage = stats.has_usage[queries.views[: len(const.PAIRS_BY_POSITION)]].any(axis=0)
        return queries.take(has_usage & data.site.allowed[queries.targets])

    labelled = {
        "next": usable(samples.next_queries(data.sessions.take(np.setdiff1d(fold, tested)))),
        "related": usable(samples.related_queries(held_out, rng)),
        "return": samples.return_queries(held_out),
    }
    features, urls = feature_sets(data.without), held_out.pages.urls
    found = {
        task: samples.make_samples(
            partial(LOOKUPS[task], stats), features[task], labelled[task], urls, rng
        )
        for task in tasks
    }
    return _Found(found, stats if fold[-1] in tested else None)


def _cold_start_samples(data: TrainingData) -> _Found:
    """Each part of the pages in turn is hidden in most sessions. The others say what follows it."""
    rng, site, pages = np.random.default_rng(data.seed), data.site, data.sessions.pages
    part_of = rng.permutation(len(pages)) % const.COLD_PARTS
    # A new page's content is known only if the hierarchy or the site lists it, and is up to date.
    described = pages.declared & (rng.random(len(pages)) < const.COLD_DESCRIBED)
    features, blocks = feature_sets(data.without)["cold_start"], []
    for part in range(ceil(const.COLD_PARTS * min(const.COLD_PAGES / len(pages), 1))):
        new, held_out = part_of == part, (data.latest + part) % const.COLD_TEST_PARTS == 0
        counts = FirstViews.of(data.sessions, data.latest[~held_out], hidden=new).counts
        index = PageIndex.of(counts, site, {}, new & described)
        lookup = partial(ColdStartLookup, index, site.attributes)
        labelled = samples.cold_start_queries(data.sessions.take(data.latest[held_out]), new)
        labelled = labelled.take(np.flatnonzero(site.allowed[labelled.targets])[: const.MIN_STEPS])
        blocks += samples.make_samples(lookup, features, labelled, pages.urls, rng)
    return _Found({"cold_start": blocks})


def _test(
    data: TrainingData, tested: Ints, newest: _Found, network: GatingNetwork
) -> HoldoutTest | None:
    assert newest.stats
    features = feature_sets(data.without)["next"]
    return HoldoutTest.of(data.sessions.take(tested), newest.stats, features, network)


def _fit(data: TrainingData, task: str, *found: _Found) -> GatingNetwork:
    blocks = [block for some in found for block in some.samples.get(task, []) if len(block.lengths)]
    if not blocks:
        features = feature_sets(data.without)[task]
        return GatingNetwork.untrained(len(features.priors), len(features.names))
    return GatingNetwork.train(Samples(*joined(blocks)), const.MAX_BATCHES[task], data.seed)
