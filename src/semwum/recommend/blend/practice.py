"""Training examples: questions about held-out sessions, answered from the other sessions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from math import nan

import numpy as np

from semwum.arrays import Ints, Mask, offsets_of
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.cases import Case
from semwum.recommend.blend.ranker import Examples
from semwum.recommend.blend.table import strongest_first
from semwum.sessions import Sessions

Question = tuple[Case, int]  # and its right answer

SAMPLED = 24  # candidates of each case
OUTSIDER = 0.02  # the least appeal, so that unlikely candidates are seen to be wrong too
LONGEST = 40  # views of a session that questions are made from
HIDDEN_PAGES = 3  # for `related`, from each session
LANDINGS = 12  # for each new page
BLOCK_CELLS = 8_000_000  # cases times pages in one block


def next_questions(sessions: Sessions) -> Iterator[Question]:
    urls = sessions.pages.urls
    for views, seconds in _visits(sessions):
        for at in range(1, len(views)):
            if views[at] not in views[:at]:
                yield Case(views[:at], [*seconds[: at - 1], nan], urls[views[at - 1]]), views[at]


def related_questions(sessions: Sessions, rng: np.random.Generator) -> Iterator[Question]:
    for views, seconds in _visits(sessions):
        pages = list(dict.fromkeys(views))
        rng.shuffle(pages)
        for hidden in pages[:HIDDEN_PAGES]:
            rest = [at for at, page in enumerate(views) if page != hidden]
            yield Case([views[at] for at in rest], [seconds[at] for at in rest], ""), hidden


def new_page_questions(sessions: Sessions, new: Mask) -> Iterator[Question]:
    urls, rows = sessions.pages.urls, sessions.rows
    pages, following = sessions.views[:-1], sessions.views[1:]
    asked = (rows[:-1] == rows[1:]) & new[pages] & sessions.pages.public[pages] & ~new[following]
    landings = np.zeros(len(urls), int)
    for page, answer in zip(
        pages[asked][::-1].tolist(), following[asked][::-1].tolist(), strict=True
    ):
        landings[page] += 1
        if landings[page] <= LANDINGS:
            yield Case([page], [nan], urls[page]), answer


def without(sessions: Sessions, pages: Mask) -> Sessions:
    """The sessions as if these pages had never been viewed."""
    kept = ~pages[sessions.views]
    offsets = offsets_of(np.bincount(sessions.rows[kept], minlength=len(sessions)))
    return replace(
        sessions, offsets=offsets, views=sessions.views[kept], seconds=sessions.seconds[kept]
    )


def examples(
    candidates_for: Callable[[list[Case]], Candidates],
    questions: list[Question],
    width: int,
    rng: np.random.Generator,
) -> list[Examples]:
    """The questions whose answer is among their candidates, in blocks of like length."""
    questions = sorted(questions, key=lambda question: len(question[0].views))
    size = min(max(BLOCK_CELLS // width, 1), 200)
    blocks = (questions[start : start + size] for start in range(0, len(questions), size))
    return [
        _sampled(candidates_for([c for c, _ in block]), np.array([a for _, a in block]), rng)
        for block in blocks
    ]


def _sampled(candidates: Candidates, answers: Ints, rng: np.random.Generator) -> Examples:
    """The answer, and a priority sample (Duffield et al. 2007) of the rest that favours rivals."""
    slots, (parts, features) = candidates.slots, candidates.arrays()
    right = (slots.pages == answers[slots.cases]) & slots.open
    appeal = (np.sqrt(parts.sum(axis=0)) + OUTSIDER) * slots.open
    priority = np.where(right, np.inf, appeal / (1 - rng.random(len(appeal))))
    starts = offsets_of(np.bincount(slots.cases))
    answered = slots.cases[right]
    at = starts[answered, None] + np.arange(SAMPLED + 1)
    last = starts[answered + 1, None] - 1  # a closed slot, which pads a short list
    chosen = strongest_first(slots.cases, priority)[np.minimum(at, last)]
    chosen, threshold = chosen[:, :-1], priority[chosen[:, -1:]]
    counts = np.maximum(threshold / (appeal[chosen] + 1e-30), 1) * slots.open[chosen]
    counts[:, 0] = 1
    return Examples(parts.take(chosen, 1), features.take(chosen, 1), counts.astype(np.float32))


def _visits(sessions: Sessions) -> Iterator[tuple[list[int], list[float]]]:
    """Sessions of several pages. Every other one has no dwell times, as many callers give none."""
    views, seconds, offsets = (
        a.tolist() for a in (sessions.views, sessions.seconds, sessions.offsets)
    )
    for session, (start, end) in enumerate(pairwise(offsets)):
        visit = slice(start, min(end, start + LONGEST))
        if len(set(views[visit])) > 1:
            yield views[visit], seconds[visit] if session % 2 else [nan] * len(views[visit])
