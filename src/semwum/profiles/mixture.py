"""A mixture of multinomials over page features, fitted by expectation-maximisation (EM).

`X` is always sessions by features, as `features.session_features` makes it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints

SMOOTHING = 0.25  # the mean pseudo-count of a feature in the Dirichlet prior


@dataclass(frozen=True, eq=False)
class Mixture:
    """The parameters of the mixture. Each component is one group of sessions."""

    log_likelihoods: Floats  # features by groups: log P(feature | group)
    log_priors: Floats  # log P(group)

    def log_joint(self, X: csr_array) -> Floats:
        """Sessions by groups: log P(session, group), but for a constant of each session."""
        return X @ self.log_likelihoods + self.log_priors

    def take(self, groups: Ints) -> "Mixture":
        return Mixture(self.log_likelihoods.take(groups, axis=1), self.log_priors[groups])


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis. None is 0, so that no group ever becomes empty."""
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -40))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class SoftClustering:
    """The state of EM: sessions, each with its probability of belonging to each group."""

    X: csr_array
    responsibilities: Floats  # sessions by groups; each row sums to 1

    def __len__(self) -> int:
        return self.responsibilities.shape[1]

    @cached_property
    def sizes(self) -> Floats:
        """The expected number of sessions in each group."""
        return np.einsum("ij->j", self.responsibilities).astype(float)

    @cached_property
    def counts(self) -> Floats:
        """Features by groups: the expected number of views."""
        return (self.X.T @ self.responsibilities).astype(float)

    @cached_property
    def prior(self) -> Floats:
        """The Dirichlet prior of every group, as a column: the whole site's counts, scaled down."""
        counts = self.counts.sum(axis=1, keepdims=True) + 0.01
        return counts * (SMOOTHING * len(counts) / counts.sum())

    def mixture(self) -> Mixture:
        """The M step: the parameters that these responsibilities give."""
        smoothed = self.counts + self.prior
        log_likelihoods = np.log(smoothed / smoothed.sum(axis=0), dtype=np.float32)
        return Mixture(log_likelihoods, np.log(self.sizes / self.sizes.sum(), dtype=np.float32))

    def after_em(self, steps: int) -> "SoftClustering":
        for _ in range(steps):
            self = replace(self, responsibilities=softmax(self.mixture().log_joint(self.X)))
        return self

    def merged(self, first: int, second: int) -> "SoftClustering":
        """With the second group added to the first."""
        responsibilities = np.delete(self.responsibilities, second, axis=1)
        responsibilities[:, first - (first > second)] += self.responsibilities[:, second]
        return replace(self, responsibilities=responsibilities)

    def pooled(self) -> "SoftClustering":
        """With all sessions in one group."""
        return replace(self, responsibilities=np.ones_like(self.responsibilities[:, :1]))

    @cached_property
    def log_evidence(self) -> Floats:
        """Each group's part of the log marginal likelihood (its collapsed variational bound).

        The sum rises with a split only if the split is more than chance.
        """
        return self._log_evidence(self.counts, self.sizes, self.responsibilities)

    def merging_gains(self, partners: Ints) -> Floats:
        """How the log evidence would change if each group were merged with its partner."""
        parts = (self.counts, self.sizes, self.responsibilities)
        together = self._log_evidence(*(part + part.take(partners, axis=-1) for part in parts))
        return together - self.log_evidence - self.log_evidence[partners]

    def _log_evidence(self, counts: Floats, sizes: Floats, responsibilities: Floats) -> Floats:
        from scipy.special import gammaln

        prior = self.prior
        views = gammaln(counts + prior).sum(axis=0) - gammaln(counts.sum(axis=0) + prior.sum())
        views -= gammaln(prior).sum() - gammaln(prior.sum())
        members = gammaln(sizes + 1) - np.log(len(responsibilities))
        entropy = -np.einsum("ij,ij->j", responsibilities, np.log(responsibilities + 1e-30))
        return views + members + entropy
