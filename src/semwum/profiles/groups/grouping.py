"""Fitting the groups, and merging those that are small, alike, too many, nameless or unstable.

A group's stability is its mean `recurrence` over bootstrap samples, after Hennig (2007).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import TINY, Floats, Ints, Mask, descending, unit_vectors
from semwum.profiles.agreement import contingency, recurrence
from semwum.profiles.describing.labels import distinct_labels, true_labels
from semwum.profiles.describing.topics import TopicTable
from semwum.profiles.groups.mixture import Mixture, SoftClustering
from semwum.profiles.groups.seeding import seeded_responsibilities
from semwum.profiles.groups.smoothing import PageSmoother

EM_STEPS = 6
MIN_SESSIONS, MIN_SHARE = 8, 0.008  # of the smallest group
ROOT_FACTOR = 0.5  # and it has this many times the square root of all sessions
MIN_OWNED = 5  # sessions of a page, below which its group is too much a matter of chance
MAX_OVERLAP = 0.9  # the cosine of two groups' co-visits, above which they are one
MIN_STABILITY = 0.4
# Stability rests on 3 to 8 bootstrap samples, which have about this many sessions in all:
MIN_RESAMPLES, MAX_RESAMPLES, RESAMPLED_SESSIONS = 3, 8, 36_000


@dataclass(frozen=True, eq=False)
class Grouping:
    """The search for groups among some sessions, none of which is empty."""

    viewed: csr_array  # sessions by pages
    columns: Ints  # of each page, in `X` and in the smoother
    smoother: PageSmoother
    topics: TopicTable
    max_groups: int
    start: Floats | None = None  # responsibilities to start from, in place of the topics' seeds

    def __len__(self) -> int:
        return self.viewed.shape[0]

    def take(self, sessions: Ints) -> "Grouping":
        start = None if self.start is None else self.start[sessions]
        return replace(self, viewed=self.viewed[sessions], start=start)

    @cached_property
    def X(self) -> csr_array:
        entries = self.viewed.data, self.columns[self.viewed.indices], self.viewed.indptr
        return csr_array(entries, (len(self), self.columns.max() + 1), copy=True)

    def by_page(self, mixture: Mixture) -> Mixture:
        return replace(mixture, log_likelihoods=mixture.log_likelihoods[self.columns])

    def fitted(self, steps: int = EM_STEPS) -> SoftClustering:
        """The groups, whether or not they are stable."""
        start = self.start
        if start is None:
            start = seeded_responsibilities(self.viewed, self.topics, _min_size(len(self)))
        return self._settled(SoftClustering(self.X, self.smoother, start).after_em(steps))

    def resampled(self, count: int, size: int) -> Iterator[Mixture]:
        """The mixtures of `count` bootstrap samples of `size` sessions, the same on every run."""
        random = np.random.default_rng(0)
        for _ in range(count):
            yield self.take(random.integers(len(self), size=size)).fitted().mixture

    def stable(self) -> tuple[Mixture, list[float]]:
        """The groups, once those that do not recur have been merged, and the stability of each."""
        groups = self.fitted()
        if len(groups) == 1:
            return self.by_page(groups.mixture), [1.0]
        count = int(np.clip(RESAMPLED_SESSIONS // len(self), MIN_RESAMPLES, MAX_RESAMPLES))
        mixtures = self.resampled(count, min(len(self), RESAMPLED_SESSIONS // count))
        others = [mixture.likeliest(groups.X) for mixture in mixtures]

        def tables(groups: SoftClustering) -> list[Ints]:
            shape = len(groups), self.max_groups
            return [contingency(groups.assignment, other, shape) for other in others]

        is_unstable = (_stability(tables(groups)) < MIN_STABILITY) & ~self._nameless(groups)
        if is_unstable.any():
            groups = self._settled(groups.merged(_with_most_confused(tables(groups), is_unstable)))
        return self.by_page(groups.mixture), _stability(tables(groups)).tolist()

    def _settled(self, groups: SoftClustering) -> SoftClustering:
        """Merge until the groups are large, distinct and few enough, and all but one are named."""
        while (merged := self._merged(groups)) is not None:
            groups = merged.after_em(1)
        return groups

    def _merged(self, groups: SoftClustering) -> SoftClustering | None:
        """The groups after one round of merging, or None if they need none."""
        if len(groups) == 1:
            return None
        if (is_small := groups.sizes < _min_size(groups.sizes.sum())).any():
            return groups.without(_lowest_half(groups.sizes, is_small))
        if len(set(targets := _paired(groups, self.max_groups))) < len(groups):
            return groups.merged(targets)
        if (is_nameless := self._nameless(groups)).sum() > 1:
            return groups.merged(np.where(is_nameless, -1, targets))
        return None

    @cached_property
    def _viewers(self) -> csr_array:
        return self.topics.viewers(self.viewed)

    def _nameless(self, groups: SoftClustering) -> Mask:
        options = true_labels(self.topics, self._viewers, groups.assignment, len(groups))
        labels = distinct_labels(options)
        return np.isin(np.arange(len(groups)), list(labels), invert=True)


def _min_size(sessions: int) -> float:
    return max(MIN_SHARE * sessions, ROOT_FACTOR * sessions**0.5, min(MIN_SESSIONS, sessions / 6))


def _lowest_half(values: Floats | Ints, among: Mask) -> Mask:
    """The lower half of some groups, rounded up. The others may recover once these are gone."""
    lowest = np.flatnonzero(among)[values[among].argsort(kind="stable")][: (among.sum() + 1) // 2]
    return np.isin(np.arange(len(values)), lowest)


def _stability(tables: list[Ints]) -> Floats:
    return np.mean([recurrence(table) for table in tables], axis=0)


def _with_most_confused(tables: list[Ints], leaving: Mask) -> Ints:
    """Targets that join each leaving group to the one that the resamples most often put it with."""
    together = np.sum([table @ (table / table.sum(axis=0).clip(1)).T for table in tables], axis=0)
    np.fill_diagonal(together, -1)
    targets = np.arange(len(leaving))
    for group in np.flatnonzero(leaving).tolist():
        targets[targets == targets[group]] = targets[together[group].argmax()]
    return targets


def _paired(groups: SoftClustering, max_groups: int) -> Ints:
    """Targets that join the groups that overlap, and the most alike while there are too many."""
    overlaps = _cosines(_co_visits(groups))
    likeness = _cosines((groups.lifts - 1) * np.sqrt(groups.page_counts))
    targets, is_free = np.arange(len(groups)), np.ones(len(groups), bool)
    excess = min(len(groups) - max_groups, len(groups) // 4 + 1)
    pairs = np.transpose(np.triu_indices(len(groups), 1))
    for a, b in pairs[descending(likeness[tuple(pairs.T)])].tolist():
        if is_free[a] and is_free[b] and (excess > 0 or overlaps[a, b] > MAX_OVERLAP):
            targets[a], is_free[[a, b]], excess = b, False, excess - 1
    return targets


def _co_visits(groups: SoftClustering) -> Floats:
    """Groups by groups: where else the readers of a group's pages go, common pages weighted down.

    A page belongs to the group in which its lift is highest. A lone view counts for its own group.
    """
    viewed = groups.X.copy()
    viewed.data[:] = 1
    owners = np.eye(len(groups), dtype=np.float32)[groups.lifts.argmax(axis=1)]
    pages = viewed @ (owners * (groups.page_counts >= MIN_OWNED))
    others = pages.sum(axis=1, keepdims=True) - 1
    shares = pages / others.clip(1)
    together = pages.T @ shares - np.diag(shares[np.diff(groups.X.indptr) > 1].sum(axis=0))
    return together / np.sqrt(together.sum(axis=1, keepdims=True).clip(TINY))


def _cosines(columns: Floats) -> Floats:
    rows = unit_vectors(columns.T)
    return rows @ rows.T
