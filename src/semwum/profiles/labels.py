"""A true and distinct label for each audience.

A label names one topic or two, and only if MIN_COVERAGE of the sessions view one of them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints
from semwum.core.wording import folded
from semwum.profiles.topics import WIDTH, TopicTable, largest_positive

MIN_COVERAGE = 0.7
MIN_PART = 0.25  # of the sessions, for a topic to be one of two in a label
CANDIDATES = 12  # topics for each group
PAGE_DISCOUNT = 0.75  # multiplies a page's score, so that a concept is preferred
PAIR_DISCOUNT = 0.15  # multiplies the sum of two scores, so that one topic is preferred


@dataclass(frozen=True)
class Label:
    text: str
    topics: tuple[int, ...]
    viewers: int  # the group's sessions that view one of the topics
    score: float


def true_labels(
    topics: TopicTable, viewers: csr_array, groups: Ints, count: int
) -> list[list[Label]]:
    """For each of `count` groups, the labels that are true of it.

    `viewers` is sessions by topics, and `groups` has each session's group.
    """
    totals = viewers.sum(axis=0).clip(1)
    order, ends = groups.argsort(kind="stable"), np.bincount(groups, minlength=count).cumsum()
    return [_labels_of(topics, viewers[rows], totals) for rows in np.split(order, ends[:-1])]


def _labels_of(topics: TopicTable, viewers: csr_array, totals: Floats) -> list[Label]:
    """A topic scores by how many of the group view it, and how few of the others do."""
    size, counts = max(viewers.shape[0], 1), viewers.sum(axis=0, dtype=float)
    scores = counts / size * np.cbrt(counts / totals) * np.where(topics.is_page, PAGE_DISCOUNT, 1)
    scores *= topics.has_name & (counts >= MIN_PART * size)
    top = largest_positive(scores, CANDIDATES)
    views = viewers[:, top].toarray()
    either = counts[top, None] + counts[top] - views.T @ views
    is_true, labels = either / size >= MIN_COVERAGE, []
    for a, b in np.argwhere(np.triu(is_true)).tolist():
        named = sorted({int(top[a]), int(top[b])}, key=topics.names.__getitem__)
        text = " + ".join(dict.fromkeys(topics.names[topic] for topic in named))
        if a == b or not (is_true[a, a] or is_true[b, b] or len(text) > WIDTH):
            score = scores[named].sum() * (1 if a == b else PAIR_DISCOUNT)
            labels.append(Label(text, tuple(named), int(either[a, b]), float(score)))
    return labels


def distinct_labels(
    options: list[list[Label]],
    preferred: Mapping[int, str] | None = None,
    taken: Collection[str] = (),
) -> dict[int, Label]:
    """A label for each group that has a free one. The preferred go first, and then the best."""
    wanted, used, chosen = preferred or {}, set(map(folded, taken)), {}
    claims = [(group, label) for group, labels in enumerate(options) for label in labels]
    claims.sort(key=lambda claim: (claim[1].text != wanted.get(claim[0]), -claim[1].score))
    for group, label in claims:
        if group not in chosen and folded(label.text) not in used:
            chosen[group] = label
            used.add(folded(label.text))
    return chosen
