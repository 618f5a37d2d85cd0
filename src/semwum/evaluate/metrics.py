"""Hits, recall, precision and MRHR (Kabir 2012, equations 17 to 19), with 95% intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask
from semwum.core.intervals import Interval, Z, rate_interval, variance_of_mean

_ENOUGH_GROUPS = 5


@dataclass(frozen=True)
class Result:
    """How one method did with lists of one length. Rates run from 0 to 1.

    Parameters
    ----------
    method : str
        Its name.
    top : int
        The length of the lists.
    hits : int
        The cases in which the list held the target.
    recall, precision : float
        `hits / cases`, which is also called the hit rate, and `hits / (cases * top)`.
    mrhr : float
        Mean reciprocal hit rank, or MRR: the mean of 1 / the target's rank, a miss counting 0.
    interval, mrhr_interval : (float, float)
        The 95% intervals of recall and of MRHR.
    behind : (float, float)
        The 95% interval of the best MRHR in the same call of `compare`, less this one.
    peer : str or None
        The baseline with the best MRHR on these cases, or the method given as `against`.
    ratio : float or None
        This MRHR over the peer's. None if there is no peer, or it has no hit.
    ratio_interval : (float, float) or None
        Its 95% interval, paired case by case.
    time, time_p90 : float
        The median and the 90th percentile of the seconds of processor time for an answer.
    cases : int
        How many there were.
    protocol : str
        How the cases were made: "next", "related", "new-page", "most-significant" or "random".
    revisits : bool
        Whether a page already viewed could be the target.
    train : float
        The share of the sessions that was split off for training; 1 with a given test set.
    latest : int or None
        How many of those were trained on, if only the latest were.
    subset : str
        "all", or the name of a part of the random protocol's cases.
    page_sim, session_sim : str or None
        The measures; None for a baseline, which uses none.
    options : dict
        Those given to the method.
    tuned : dict
        Those chosen on the validation split. For "new-page", by its first fold.

    Examples
    --------
    >>> from semwum.evaluate import compare
    >>> (result,) = compare("site.semwum", methods="popular", top=5, cases=100)
    >>> result.recall == result.hits / 100
    True
    """

    method: str
    top: int
    hits: int
    recall: float
    precision: float
    mrhr: float
    interval: Interval
    mrhr_interval: Interval
    behind: Interval
    peer: str | None
    ratio: float | None
    ratio_interval: Interval | None
    time: float
    time_p90: float
    cases: int
    protocol: str
    revisits: bool
    train: float
    latest: int | None
    subset: str
    page_sim: str | None
    session_sim: str | None
    options: dict[str, Any]
    tuned: dict[str, Any]

    def __repr__(self) -> str:
        figures = f"recall@{self.top} {self.recall:.3f}, MRHR {self.mrhr:.3f}"
        return f"<Result of {self.label} on {self.protocol}: {figures}>"

    @property
    def label(self) -> str:
        """The method and its options."""
        return label_of(self.method, self.options)


def label_of(method: str, options: Mapping[str, Any]) -> str:
    """A method's name, and then each option as `name=value`."""
    return " ".join([method, *(f"{key}={value}" for key, value in options.items())])


@dataclass(frozen=True, eq=False)
class Run:
    """One method's outcome on each case of a protocol."""

    ranks: Floats  # of the target in each list, from 1; infinite where it is missing
    seconds: Floats
    method_fields: dict[str, Any]  # the fields of a Result that name the method and its settings
    is_peer: bool = False
    unreachable: int = 0  # how many of the targets no method may recommend


def pooled(runs: Sequence[Run]) -> Run:
    """One method's runs on several folds, as one."""
    return replace(
        runs[0],
        ranks=np.concatenate([run.ranks for run in runs]),
        seconds=np.concatenate([run.seconds for run in runs]),
        unreachable=sum(run.unreachable for run in runs),
    )


def summarise(
    runs: Sequence[Run], groups: Ints, chosen: Mask, tops: Sequence[int], **case_fields: Any
) -> Iterator[Result]:
    """Each run's results on the chosen cases, given the group of every case."""
    groups, count = groups[chosen], int(chosen.sum())
    has_variance = len(np.unique(groups)) >= _ENOUGH_GROUPS
    ranks = np.array([run.ranks[chosen] for run in runs])
    reciprocals = {top: (ranks <= top) / ranks for top in tops}
    best = {top: rows[rows.sum(axis=1).argmax()] for top, rows in reciprocals.items()}
    peers = [at for at, run in enumerate(runs) if run.is_peer]
    for at, run in enumerate(runs):
        for top in tops:
            comparison: dict[str, Any] = dict.fromkeys(["peer", "ratio", "ratio_interval"])
            if peers:
                peer = peers[reciprocals[top][peers].sum(axis=1).argmax()]
                named = runs[peer].method_fields
                comparison["peer"] = label_of(named["method"], named["options"])
                if reciprocals[top][peer].any():
                    own, others = reciprocals[top][[at, peer]]
                    ratio, interval = paired_ratio(own, others, groups)
                    comparison |= {
                        "ratio": ratio,
                        "ratio_interval": interval if has_variance else None,
                    }
            reciprocal = reciprocals[top][at]
            hits, gaps = int(np.count_nonzero(reciprocal)), best[top] - reciprocal
            # A few groups cannot estimate a variance, so any gap is then in doubt.
            margin = Z * variance_of_mean(gaps, groups) ** 0.5 if has_variance else 1.0
            yield Result(
                top=top,
                hits=hits,
                recall=hits / count,
                precision=hits / (count * top),
                mrhr=float(reciprocal.mean()),
                interval=rate_interval(np.sign(reciprocal), groups),
                mrhr_interval=rate_interval(reciprocal, groups),
                behind=(float(gaps.mean() - margin), float(gaps.mean() + margin)),
                time=float(np.median(run.seconds[chosen])),
                time_p90=float(np.percentile(run.seconds[chosen], 90)),
                cases=count,
                **comparison,
                **run.method_fields,
                **case_fields,
            )


def paired_ratio(values: Floats, others: Floats, groups: Ints) -> tuple[float, Interval]:
    """The ratio of two means over the same cases, and its interval by the delta method."""
    ratio = float(values.mean() / others.mean())
    margin = Z * variance_of_mean(values - ratio * others, groups) ** 0.5 / float(others.mean())
    return ratio, (max(ratio - margin, 0.0), ratio + margin)
