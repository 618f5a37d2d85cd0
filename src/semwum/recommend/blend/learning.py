"""Learning blend from a site's own sessions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from semwum.arrays import Ints, batches
from semwum.recommend.blend import practice
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.evidence import Background, Evidence
from semwum.recommend.blend.features import for_new_page, for_next, for_related
from semwum.recommend.blend.history import History
from semwum.recommend.blend.ranker import Examples, Ranker
from semwum.recommend.blend.traits import Traits
from semwum.sessions import Sessions
from semwum.workers import results, share, workers

KINDS = ("next", "related", "new")  # of question, each with a ranker
FOLDS = 5
PRACTICE = 10_000  # sessions of several pages that are held out, in all
QUESTIONS = 24_000, 48_000  # for each goal: 20 for each page, within these bounds
NEW_SHARE = 10  # one page in this many is treated as new at a time
NEW_ROUNDS = 20  # at most
NEW_PAGES = 3_000  # treated as new, in all
NEW_SESSIONS = 60_000  # the latest ones serve for that


@dataclass(frozen=True, eq=False)
class Site:
    sessions: Sessions
    profile: Ints  # of each session
    traits: Traits
    members: csr_array

    def evidence(self, chosen: Ints) -> Evidence:
        history = History(self.sessions.take(chosen))
        return Evidence.of(history, self.traits, self.members, self.profile[chosen])


def learn(site: Site) -> tuple[Evidence, dict[str, Ranker]]:
    """The evidence of all sessions, and a ranker for each question that has any example."""
    newest_first = np.flatnonzero(site.sessions.distinct > 1)[::-1]
    size = min(ceil(len(newest_first) / FOLDS), PRACTICE) or 1
    folds = list(batches(newest_first, size))[: ceil(PRACTICE / size)]
    shared = max(int(site.sessions.pages.shared.sum()), 1)
    rounds = min(ceil(NEW_PAGES * NEW_SHARE / shared), NEW_ROUNDS)
    most = int(np.clip(20 * shared, *QUESTIONS))
    with threadpool_limits(1), workers() as pool:  # the tasks already fill the cores
        there = share(pool, site)
        known = [pool.submit(_goal_examples, there, held, most // len(folds)) for held in folds]
        new = [pool.submit(_new_page_examples, there, turn) for turn in range(rounds)]
        lessons = [pool.submit(_train, kind, *(new if kind == "new" else known)) for kind in KINDS]
        everything = pool.submit(Site.evidence, there, np.arange(len(site.sessions)))
        known, new = [], []  # so that the examples are freed once they are learned
        *rankers, evidence = results([*lessons, everything], "Learning to recommend")
    return evidence, {name: one for name, one in zip(KINDS, rankers, strict=True) if one}


def _goal_examples(site: Site, held: Ints, most: int) -> dict[str, list[Examples]]:
    """A run of sessions is held out, and those just before it count as the most recent."""
    rng = np.random.default_rng(0)
    evidence = site.evidence(np.r_[held.max() + 1 : len(site.sessions), : held.min()])
    sessions, pages = site.sessions.take(held), site.sessions.pages

    def answered(
        features: Callable[..., Candidates], questions: Iterable[practice.Question]
    ) -> list[Examples]:
        fair = [q for q in questions if pages.recommendable[q[1]] and evidence.knows(q[0].views)]
        return practice.examples(
            partial(features, evidence, site.traits), fair[:most], len(pages), rng
        )

    return {
        "next": answered(for_next, practice.next_questions(sessions)),
        "related": answered(for_related, practice.related_questions(sessions, rng)),
    }


def _new_page_examples(site: Site, turn: int) -> dict[str, list[Examples]]:
    """Some pages are struck from two thirds of the sessions; the rest ask what follows them."""
    sessions, width = site.sessions, len(site.sessions.pages)
    series, part = divmod(turn, NEW_SHARE)
    rng = np.random.default_rng(series)
    new = rng.permutation(width) % NEW_SHARE == part
    latest = np.arange(len(sessions))[-NEW_SESSIONS:]
    held = (latest + series + part) % 3 == 0
    history = History(practice.without(sessions.take(latest[~held]), new))
    background = Background.of(history, site.traits, site.members)
    questions = list(practice.new_page_questions(sessions.take(latest[held]), new))
    fair = [q for q in questions if sessions.pages.recommendable[q[1]]][: QUESTIONS[0]]
    return {
        "new": practice.examples(partial(for_new_page, background, site.traits), fair, width, rng)
    }


def _train(kind: str, *found: dict[str, list[Examples]]) -> Ranker | None:
    blocks = [block for some in found for block in some[kind] if len(block.counts)]
    joined = [np.concatenate(arrays, axis=-2) for arrays in zip(*blocks, strict=True)]
    return Ranker.train(Examples(*joined)) if blocks else None
