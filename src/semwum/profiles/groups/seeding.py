"""The groups that EM starts from: the narrowest topics that enough sessions view.

The hierarchy and the most viewed pages change little from one sample of visitors to the next, so
these starts lead to the same audiences, where random ones would not.
"""

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, columns_of, group_members
from semwum.profiles.describing.topics import TopicTable

MIN_SHARE = 0.007  # of all sessions' pages, in a seed
MIN_IN_COMPANY = 0.9  # of the sessions of a page that is a seed beside its concept


def seeded_responsibilities(X: csr_array, topics: TopicTable, min_sessions: float) -> Floats:
    """Sessions by seeds. The smallest topics go first, and take their free pages if those suffice.

    The last seed has all other pages. A page is no seed beside its concept unless it is nearly
    always viewed with others: a lone view cannot show that its reader differs from the concept's.
    """
    counts, members = X.sum(axis=0), topics.pages.T.tocsr()
    least, sizes = max(min_sessions, MIN_SHARE * counts.sum()), members @ counts
    is_section = ~topics.is_page & (sizes >= least) & (sizes <= counts.sum() / 2)
    is_in_section = topics.is_page & (members @ (is_section @ members) > 0)
    in_company = members @ ((np.diff(X.indptr) > 1) @ X)
    candidates = np.flatnonzero(
        (sizes >= least) & (~is_in_section | (in_company >= MIN_IN_COMPANY * sizes))
    )
    seed_of, seeds = np.full(len(counts), -1), 0
    for topic in candidates[sizes[candidates].argsort(kind="stable")].tolist():
        pages = columns_of(members, topic)
        if counts[free := pages[seed_of[pages] < 0]].sum() >= least:
            seed_of[free], seeds = seeds, seeds + 1
    seed_of[seed_of < 0] = seeds
    votes = (X @ group_members(seed_of).T).toarray() ** 2
    votes = votes[:, votes.any(axis=0)]
    return votes / votes.sum(axis=1, keepdims=True)
