"""Train on some sessions, question each method about the others, and sum up."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from threading import Lock
from typing import Any

import numpy as np

from semwum.arguments import several
from semwum.errors import SemwumError
from semwum.evaluate.cases import PROTOCOLS, Cases, Question, make_cases
from semwum.evaluate.contenders import NAMES, WITHOUT_MEASURES, Contender
from semwum.evaluate.metrics import Answers, Result, summarise
from semwum.hierarchy import Hierarchy
from semwum.inputs import Inputs
from semwum.logs import LogSettings
from semwum.model import Model, Settings, fit
from semwum.model.mining import as_hierarchy
from semwum.progress import notes
from semwum.recommend import Goal
from semwum.recommend.methods import Method
from semwum.recommend.ranking import Catalogue
from semwum.sessions import Sessions
from semwum.sessions.pages import UNKNOWN
from semwum.sessions.reading import as_sessions
from semwum.sessions.splits import split_at_random, split_by_time, unobserved
from semwum.similarity import check_names
from semwum.workers import each

TOPS = (5, 10, 15, 20)
CASES = 2_000

# Answering is mostly Python, so threads of one process would only slow and mistime each other.
_answering = Lock()


def compare(
    sessions: Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    settings: Settings | Sequence[Settings] | None = None,
    protocol: str | Sequence[str] = "next",
    methods: str | Method | Contender | Sequence[str | Method | Contender] = NAMES,
    *,
    train: float | Sequence[float] = 0.8,
    top: int | Sequence[int] = TOPS,
    subsets: bool = False,
    cases: int | None = CASES,
    seed: int = 0,
    reading: LogSettings | None = None,
) -> list[Result]:
    """Every method's results, for every combination of settings, protocol and training share.

    `sessions` and `hierarchy` are those objects, or whatever `semwum.mine` takes. All methods get
    the same cases: a seeded sample of at most `cases`, or with None all there are. `subsets` adds
    results for the randomly hidden pages of high significance, and for those of high rank.
    """
    protocols, shares, tops = _distinct(protocol), _distinct(train), sorted(_distinct(top))
    all_settings = _distinct(settings or Settings())
    contenders = _distinct(
        [m if isinstance(m, Contender) else Contender(m) for m in _distinct(methods)]
    )
    _check(all_settings, protocols, shares, tops, cases, seed)
    hierarchy, sessions = as_hierarchy(hierarchy), as_sessions(sessions, reading)
    if hierarchy is not None:
        hierarchy = replace(hierarchy, pages=unobserved(hierarchy.pages))
    if "next" in protocols and np.isnan(sessions.starts).all():
        notes.info("The sessions have no times, so the last ones given count as the newest.")
    if "most-significant" in protocols and not (sessions.seconds > 0).any():
        notes.info("With no dwell times, the most significant page is often a tie, settled by lot.")

    results: list[Result] = []
    for by_time, share in product((True, False), shares):
        if not (names := [name for name in protocols if (name == "next") == by_time]):
            continue
        training, test = (
            split_by_time(sessions, share) if by_time else split_at_random(sessions, share, seed)
        )
        sets = {name: make_cases(test, name, cases, seed) for name in names}
        answers = _contest(training, hierarchy, all_settings, contenders, sets, tops[-1])
        for name, asked in sets.items():
            parts = {"all": np.ones(len(asked), bool), **(asked.subsets if subsets else {})}
            for subset, chosen in parts.items():
                if chosen.any():
                    about = {"protocol": name, "train": share, "subset": subset}
                    results += summarise(answers[name], asked.sources, chosen, tops, **about)
    return results


@dataclass(frozen=True, eq=False)
class _Exam:
    """What a worker needs to question a method."""

    model: Model
    catalogue: Catalogue
    papers: dict[str, tuple[Goal, list[Question]]]  # by protocol
    top: int


def _contest(
    training: Sessions,
    hierarchy: Hierarchy | None,
    all_settings: list[Settings],
    contenders: list[Contender],
    sets: dict[str, Cases],
    top: int,
) -> dict[str, list[Answers]]:
    """Everyone's answers on one split, by protocol. The baselines answer only once."""
    answers: dict[str, list[Answers]] = {name: [] for name in sets}
    for at, settings in enumerate(all_settings):
        entrants = [c for c in contenders if at == 0 or c.method not in WITHOUT_MEASURES]
        if not entrants:
            break
        model = fit(training, hierarchy, settings, blend=any(c.method == "blend" for c in entrants))
        pages = model.usage.sessions.pages  # builds the measures here, where they are registered
        papers = {name: (asked.goal, asked.questions(pages)) for name, asked in sets.items()}
        exam = _Exam(model, Catalogue(model.sessions, settings.never), papers, top)
        if at == 0:
            for name, asked in sets.items():
                _describe(name, asked, exam)
        for answered in each(_sit, exam, entrants, "Asking for recommendations"):
            for name in sets:
                answers[name].append(answered[name])
    return answers


def _sit(exam: _Exam, contender: Contender) -> dict[str, Answers]:
    settings, pages = exam.model.settings, exam.model.sessions.pages
    recommender = exam.model.recommender(contender.maker, **contender.options)
    measured = contender.method not in WITHOUT_MEASURES
    about = {
        "method": contender.name,
        "options": contender.options,
        "page_sim": settings.page_sim if measured else None,
        "session_sim": settings.session_sim if measured else None,
    }

    def answer(goal: Goal, question: Question) -> tuple[float, float]:
        visit, start = question.visit(pages), time.thread_time()
        found = exam.catalogue.rank(recommender.score(visit, goal), visit, exam.top)
        seconds = time.thread_time() - start
        listed = pages.find(r.page for r in found).tolist()
        return listed.index(question.target) + 1 if question.target in listed else np.inf, seconds

    answers = {}
    for name, (goal, questions) in exam.papers.items():
        with _answering:
            positions, seconds = np.array([answer(goal, question) for question in questions]).T
        answers[name] = Answers(positions, seconds, about)
    return answers


def _describe(protocol: str, cases: Cases, exam: _Exam) -> None:
    targets = np.array([question.target for question in exam.papers[protocol][1]])
    reachable = (targets != UNKNOWN) & exam.catalogue.allowed[targets]
    sample = f"a seeded sample of {len(cases):,} of the " * (len(cases) < cases.available)
    notes.info(
        f"Protocol {protocol}: trained on {len(exam.model.sessions):,} sessions, and testing on "
        f"{sample}{cases.available:,} cases in the other {len(cases.test):,}."
    )
    if not reachable.all():
        notes.info(
            f"In {1 - reachable.mean():.1%} of the cases every method must miss: the page is new, "
            "has too few visitors in training, or is never to be recommended."
        )


def _distinct(value: object) -> list[Any]:
    """One value or a sequence of them, as a list without repeats."""
    values = several(value)
    if not values:
        raise SemwumError("A list of methods, protocols, shares or lengths is empty. Give one.")
    return [value for at, value in enumerate(values) if value not in values[:at]]


def _check(
    all_settings: list[Settings],
    protocols: list[str],
    shares: list[float],
    tops: list[int],
    cases: int | None,
    seed: int,
) -> None:
    for settings in all_settings:
        check_names(settings.page_sim, settings.session_sim)
    if unknown := [name for name in protocols if name not in PROTOCOLS]:
        raise SemwumError(f"There is no protocol {unknown[0]!r}. Choose {', '.join(PROTOCOLS)}.")
    if not all(0 < share < 1 for share in shares):
        raise SemwumError("The share of sessions to train on lies between 0 and 1, such as 0.8.")
    if tops[0] < 1 or (cases is not None and cases < 1):
        raise SemwumError("The length of a list and the number of cases are each 1 or more.")
    if seed < 0:
        raise SemwumError("The seed is a whole number from 0 up.")
