"""Learning blend from a site's own sessions."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from semwum.arrays import Ints
from semwum.recommend.blend import practice
from semwum.recommend.blend.evidence import Background, Evidence
from semwum.recommend.blend.features import for_new_page, for_next, for_related
from semwum.recommend.blend.history import History
from semwum.recommend.blend.ranker import Examples, Ranker
from semwum.recommend.blend.traits import Traits
from semwum.sessions import Sessions
from semwum.workers import each

FOLDS = 5
PRACTICE = 8_000  # sessions of several pages that are held out, in all
QUESTIONS = 30_000  # for each goal, in all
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
    several = np.flatnonzero(site.sessions.distinct > 1)
    size = min(-(-len(several) // FOLDS), PRACTICE) or 1
    folds = [
        several[::-1][start : start + size] for start in range(0, min(len(several), PRACTICE), size)
    ]
    viewed = int(site.sessions.pages.shared.sum())
    rounds = min(-(-NEW_PAGES * NEW_SHARE // max(viewed, 1)), NEW_ROUNDS)
    jobs = [
        partial(Site.evidence, chosen=np.arange(len(site.sessions))),
        *(partial(_goal_examples, held=held, most=QUESTIONS // len(folds)) for held in folds),
        *(partial(_new_page_examples, turn=turn) for turn in range(rounds)),
    ]
    with threadpool_limits(1):
        evidence, *found = each(_run, site, jobs, "Practising recommendations")
        blocks = {
            goal: [b for some in found for b in some.get(goal, [])]
            for goal in ("next", "related", "new")
        }
        rankers = each(_train, None, list(blocks.values()), "Learning recommendations")
    return evidence, {goal: r for goal, r in zip(blocks, rankers, strict=True) if r}


def _run(site: Site, job: Any) -> Any:
    return job(site)


def _goal_examples(site: Site, held: Ints, most: int) -> dict[str, list[Examples]]:
    """A run of sessions is held out, and those just before it count as the most recent."""
    rng = np.random.default_rng(0)
    evidence = site.evidence(np.r_[held.max() + 1 : len(site.sessions), : held.min()])
    sessions, pages = site.sessions.take(held), site.sessions.pages

    def answered(features: Any, questions: Any) -> list[Examples]:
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
    series, share = divmod(turn, NEW_SHARE)
    rng = np.random.default_rng(series)
    new = rng.permutation(width) % NEW_SHARE == share
    latest = np.arange(len(sessions))[-NEW_SESSIONS:]
    held = (latest + series + share) % 3 == 0
    history = History(practice.without(sessions.take(latest[~held]), new))
    background = Background.of(history, site.traits, site.members)
    questions = list(practice.new_page_questions(sessions.take(latest[held]), new))
    fair = [q for q in questions if sessions.pages.recommendable[q[1]]][:QUESTIONS]
    return {
        "new": practice.examples(partial(for_new_page, background, site.traits), fair, width, rng)
    }


def _train(_: None, blocks: list[Examples]) -> Ranker | None:
    if not any(len(block.counts) for block in blocks):
        return None
    return Ranker.train(
        Examples(*(np.concatenate(arrays, axis=-2) for arrays in zip(*blocks, strict=True)))
    )
