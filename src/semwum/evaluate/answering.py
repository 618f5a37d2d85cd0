"""Asking one recommender about test cases."""

import time
from collections.abc import Sequence
from threading import Lock

import numpy as np
from threadpoolctl import threadpool_limits

from semwum.core.arrays import Floats
from semwum.evaluate.protocols import Case
from semwum.recommend import Catalogue, Goal, Recommender
from semwum.sessions import Pages

# Answering is mostly Python, so threads of one process would only slow and mistime each other.
_answering = Lock()


def ranks_and_times(
    recommender: Recommender,
    catalogue: Catalogue,
    pages: Pages,
    goal: Goal,
    cases: Sequence[Case],
    top: int,
) -> tuple[Floats, Floats]:
    """For each case, the target's rank (infinite for a miss) and the answer's processor seconds.

    Cases that show the same visit share one answer.
    """
    ranks, seconds = np.full(len(cases), np.inf), np.zeros(len(cases))
    alike: dict[object, list[int]] = {}
    for at, case in enumerate(cases):
        alike.setdefault((*case.urls, case.seconds.tobytes()), []).append(at)
    with _answering, threadpool_limits(1):  # as in the server: one answer's products are small
        for group in alike.values():
            visit, start = cases[group[0]].visit(pages), time.thread_time()
            found = catalogue.rank(recommender.score(visit, goal), visit, top)
            seconds[group] = time.thread_time() - start
            listed = pages.find(r.page for r in found).tolist()
            for at in group:
                if cases[at].target in listed:
                    ranks[at] = listed.index(cases[at].target) + 1
    return ranks, seconds
