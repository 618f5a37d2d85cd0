"""A true and distinct label for each audience.

A label names one topic or two, and only if MIN_COVERAGE of the sessions view one of them.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, largest_positive
from semwum.core.wording import folded
from semwum.profiles.describing.topics import WIDTH, TopicTable

MIN_COVERAGE = 0.7
MIN_PART = 0.25  # of the sessions, for a topic to be one of two in a label
CANDIDATES = 12  # topics for each group
PAGE_DISCOUNT = 0.75  # multiplies a page's score, so that a concept is preferred
PAIR_DISCOUNT = 0.15  # multiplies the sum of two scores, so that one topic is preferred
ROWS_AT_ONCE = 100_000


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

    `viewers` is sessions by topics, and `groups` has each session's group. A topic scores by how
    many of the group view it, and how few of the others do.
    """
    width = viewers.shape[1]
    sizes = np.bincount(groups, minlength=count).clip(1)[:, None]
    counts = np.zeros((count, width))
    for block in _by_group(viewers, groups, count):
        counts += np.bincount(block.indices, minlength=counts.size).reshape(counts.shape)
    scores = counts / sizes * np.cbrt(counts / counts.sum(axis=0).clip(1))
    scores *= np.where(topics.is_page, PAGE_DISCOUNT, 1) * topics.has_name
    tops = [largest_positive(row, CANDIDATES) for row in scores * (counts >= MIN_PART * sizes)]

    columns = np.concatenate([group * width + top for group, top in enumerate(tops)])
    both = np.zeros((len(columns), len(columns)))
    for block in _by_group(viewers, groups, count):
        candidates = block[:, columns]
        both += (candidates.T @ candidates).toarray()
    either = both.diagonal()[:, None] + both.diagonal() - both
    spans = pairwise(np.cumsum([0, *map(len, tops)]))
    return [
        _labels_of(topics, top, either[start:end, start:end], size, row)
        for top, (start, end), size, row in zip(tops, spans, sizes[:, 0], scores, strict=True)
    ]


def _by_group(viewers: csr_array, groups: Ints, count: int) -> Iterator[csr_array]:
    """Blocks of the rows of `viewers`, with a column for each group and topic."""
    width = viewers.shape[1]
    for start in range(0, len(groups), ROWS_AT_ONCE):
        block, own = viewers[start : start + ROWS_AT_ONCE], groups[start : start + ROWS_AT_ONCE]
        columns = block.indices + (own * width).astype(np.int32).repeat(np.diff(block.indptr))
        entries = np.ones(block.nnz, np.float32), columns, block.indptr
        yield csr_array(entries, (len(own), count * width))


def _labels_of(
    topics: TopicTable, top: Ints, either: Floats, size: int, scores: Floats
) -> list[Label]:
    """The true labels of one group, of whose `size` sessions `either` view one of two `top` topics.

    Two topics make a label only if neither does alone.
    """
    is_true = either / size >= MIN_COVERAGE
    is_alone, labels = is_true.diagonal(), []
    is_pair = np.triu(is_true) & ~is_alone & ~is_alone[:, None]
    for a, b in np.argwhere(is_pair | np.diag(is_alone)).tolist():
        named = sorted({int(top[a]), int(top[b])}, key=topics.names.__getitem__)
        text = " + ".join(dict.fromkeys(topics.names[topic] for topic in named))
        if a == b or len(text) <= WIDTH:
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
