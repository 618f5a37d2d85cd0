"""A mixture of page distributions, which sharpens RFSC's overlapping clusters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints

SMOOTHING = 0.25  # views that a group borrows from the whole site, for each trait that there is


@dataclass(frozen=True, eq=False)
class Mixture:
    log_chances: Floats  # traits by groups
    log_shares: Floats

    def log_odds(self, held: csr_array) -> Floats:
        """Sessions by groups, from sessions by traits."""
        return held @ self.log_chances + self.log_shares

    def take(self, groups: Ints) -> "Mixture":
        return Mixture(self.log_chances.take(groups, axis=1), self.log_shares[groups])


def probabilities(log_odds: Floats) -> Floats:
    odds = np.exp(np.maximum(log_odds - log_odds.max(axis=-1, keepdims=True), -40))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Sessions, each spread over some groups."""

    held: csr_array  # sessions by traits
    belonging: Floats  # sessions by groups; each row sums to 1

    def __len__(self) -> int:
        return self.belonging.shape[1]

    @cached_property
    def sizes(self) -> Floats:
        return np.einsum("ij->j", self.belonging).astype(float)

    @cached_property
    def counts(self) -> Floats:
        """Traits by groups."""
        return (self.held.T @ self.belonging).astype(float)

    @cached_property
    def prior(self) -> Floats:
        """The Dirichlet prior of every group, as a column: the whole site, scaled down."""
        counts = self.counts.sum(axis=1, keepdims=True) + 0.01
        return counts * (SMOOTHING * len(counts) / counts.sum())

    def mixture(self) -> Mixture:
        chances = self.counts + self.prior
        log_chances = np.log(chances / chances.sum(axis=0), dtype=np.float32)
        return Mixture(log_chances, np.log(self.sizes / self.sizes.sum(), dtype=np.float32))

    def sharpened(self, steps: int) -> "Grouping":
        """After some steps of expectation-maximisation."""
        for _ in range(steps):
            self = replace(self, belonging=probabilities(self.mixture().log_odds(self.held)))
        return self

    def merged(self, first: int, second: int) -> "Grouping":
        belonging = np.delete(self.belonging, second, axis=1)
        belonging[:, first - (first > second)] += self.belonging[:, second]
        return replace(self, belonging=belonging)

    def pooled(self) -> "Grouping":
        """All sessions in one group."""
        return replace(self, belonging=np.ones_like(self.belonging[:, :1]))

    @cached_property
    def evidence(self) -> Floats:
        """Each group's part of the log marginal likelihood (its collapsed variational bound).

        The sum rises with a split only if the split is more than chance.
        """
        return self._evidence(self.counts, self.sizes, self.belonging)

    def merging_gains(self, partners: Ints) -> Floats:
        """How the evidence would change if each group were merged with its partner."""
        parts = (self.counts, self.sizes, self.belonging)
        together = self._evidence(*(part + part.take(partners, axis=-1) for part in parts))
        return together - self.evidence - self.evidence[partners]

    def _evidence(self, counts: Floats, sizes: Floats, belonging: Floats) -> Floats:
        from scipy.special import gammaln

        prior = self.prior
        views = gammaln(counts + prior).sum(axis=0) - gammaln(counts.sum(axis=0) + prior.sum())
        views -= gammaln(prior).sum() - gammaln(prior.sum())
        members = gammaln(sizes + 1) - np.log(len(belonging))
        entropy = -np.einsum("ij,ij->j", belonging, np.log(belonging + 1e-30))
        return views + members + entropy
