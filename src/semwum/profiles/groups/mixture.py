"""A mixture of multinomials over pages, fitted by smoothed expectation-maximisation (EM).

`X` is sessions by pages, as `page_indicators` makes it, where rare pages may share a column. The M
step estimates each group's share of a page from the pages viewed with it, and shrinks that towards
its share of similar pages.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import TINY, Floats, Ints, Mask
from semwum.profiles.groups.smoothing import PageSmoother

MAX_LENGTH = 30  # a longer session counts as this many pages, so that it cannot dominate a group
PRIOR_SESSIONS = 10  # a page with this many sessions rests as much on similar pages as on them
MIN_SMOOTHING = 0.15  # the part that similar pages have in even the most viewed page
BACKGROUND = 0.1  # the weight of the groups' sizes, so that no page rules a group out
SHARPNESS = 2.5  # smoothing flattens the likelihoods; without this the largest group would win
ROWS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Mixture:
    """The parameters of the mixture. Each component is one group of sessions."""

    log_likelihoods: Floats  # pages by groups: how much a view adds to the log-odds
    log_priors: Floats  # log P(group)

    def log_joint(self, X: csr_array) -> Floats:
        """Sessions by groups: log P(session, group), but for a constant of each session."""
        return X @ self.log_likelihoods + self.log_priors

    def likeliest(self, X: csr_array) -> Ints:
        """Each session's likeliest group."""
        if X.shape[0] <= ROWS_AT_ONCE:
            return self.log_joint(X).argmax(axis=1)
        starts = range(0, X.shape[0], ROWS_AT_ONCE)
        return np.concatenate([self.likeliest(X[at : at + ROWS_AT_ONCE]) for at in starts])

    def take(self, groups: Ints) -> "Mixture":
        return Mixture(self.log_likelihoods.take(groups, axis=1), self.log_priors[groups])


def page_indicators(viewed: csr_array) -> csr_array:
    """Sessions by pages, with `page_weight` for each page that a session has."""
    lengths = np.diff(viewed.indptr)
    values = page_weight(lengths).astype(np.float32).repeat(lengths)
    return csr_array((values, viewed.indices, viewed.indptr), viewed.shape)


def page_weight(length: Ints | int) -> Floats:
    """What each page counts for in a session with this many distinct pages: 1, or less if long."""
    return MAX_LENGTH / np.maximum(length, MAX_LENGTH)


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis. None is 0, so that no group ever becomes empty."""
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))
    return odds / _row_sums(odds)


@dataclass(frozen=True, eq=False)
class SoftClustering:
    """The state of EM: sessions, each with its probability of belonging to each group."""

    X: csr_array
    smoother: PageSmoother
    responsibilities: Floats  # sessions by groups; each row sums to 1

    def __len__(self) -> int:
        return self.responsibilities.shape[1]

    @cached_property
    def counts(self) -> Floats:
        """Pages by groups: the expected number of sessions."""
        return self.X.T @ self.responsibilities

    @cached_property
    def page_counts(self) -> Floats:
        return _row_sums(self.counts)

    @cached_property
    def lifts(self) -> Floats:
        """Pages by groups: P(page | group) over P(page), smoothed."""
        X, counts, seen = self.X, self.counts, self.page_counts
        of_sessions = X @ (counts / (seen + TINY))
        co_visited = X.T @ (of_sessions / (_row_sums(of_sessions) + TINY))
        trust = (1 - MIN_SMOOTHING) * seen / (seen + PRIOR_SESSIONS)
        shares = co_visited * (trust / (_row_sums(co_visited) + TINY))
        shares += self.smoother.shares(counts) * (1 - trust)
        shares += BACKGROUND * counts.sum(axis=0) / counts.sum()
        popularity = seen[:, 0] + 0.5
        return shares / (popularity @ shares / popularity.sum())

    @cached_property
    def mixture(self) -> Mixture:
        """The M step: the parameters that these responsibilities give."""
        priors = self.responsibilities.mean(axis=0)
        return Mixture(SHARPNESS * np.log(self.lifts + TINY), np.log(priors + TINY))

    @cached_property
    def log_joint(self) -> Floats:
        return self.mixture.log_joint(self.X)

    @cached_property
    def assignment(self) -> Ints:
        """Each session's likeliest group."""
        return self.log_joint.argmax(axis=1)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.assignment, minlength=len(self))

    def after_em(self, steps: int) -> "SoftClustering":
        for _ in range(steps):
            self = replace(self, responsibilities=softmax(self.log_joint))
        return self

    def merged(self, targets: Ints) -> "SoftClustering":
        """With the groups that have the same target made one."""
        joins = (targets[:, None] == np.unique(targets)).astype(np.float32)
        return replace(self, responsibilities=self.responsibilities @ joins)

    def without(self, groups: Mask) -> "SoftClustering":
        """With the sessions of some groups shared among the others, as each fits them."""
        return replace(self, responsibilities=softmax(self.log_joint[:, ~groups]))


def _row_sums(values: Floats) -> Floats:
    """As a column. A product sums short rows faster than `sum` does."""
    return values @ np.ones((values.shape[-1], 1), values.dtype)
