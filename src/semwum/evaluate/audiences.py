"""Scoring audiences: what they tell of a hidden page, and whether other visitors give the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semwum.content import Site
from semwum.core.arguments import several
from semwum.core.arrays import Floats, Ints, first_places, offsets_of
from semwum.core.errors import SemwumError
from semwum.evaluate.inputs import read_inputs
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import LogSettings
from semwum.model import Model, Settings, fit
from semwum.runtime.progress import notes
from semwum.sessions import Sessions
from semwum.similarity import check_names

SPLITS = 3
HALF = 0.4  # of the sessions, in each of the two training sets
MIN_PAGES = 3  # distinct pages of a test session, one of which is hidden
PRIOR_VIEWS = (30, 100, 300, 1000, 3000)  # by which an audience's pages are shrunk to the site's


@dataclass(frozen=True)
class AudienceScore:
    """How good the audiences of one page similarity are. Each figure is a mean over the splits.

    Attributes
    ----------
    page_sim : str
    sessions : int
        In each training set.
    profiles : float
        How many there are.
    bits : float
        What a session's audience tells of its hidden page, beyond that page's popularity.
    halves : float
        The adjusted mutual information of the audiences from two separate training sets.
    labels : float
        The share of sessions whose label the other training set gives too.
    bits_noise, halves_noise, labels_noise : float
        The standard deviation of each over the splits.
    """

    page_sim: str
    sessions: int
    profiles: float
    bits: float
    bits_noise: float
    halves: float
    halves_noise: float
    labels: float
    labels_noise: float


def compare_audiences(
    sessions: Model | Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    settings: Settings | Sequence[Settings] | None = None,
    *,
    size: int | None = None,
    splits: int = SPLITS,
    seed: int = 0,
    reading: LogSettings | None = None,
    site: Site | Input | None = None,
) -> list[AudienceScore]:
    """Mine two separate 40% of the sessions, and test both sets of audiences on the other 20%.

    Parameters
    ----------
    sessions, hierarchy, settings, seed, reading, site
        As for `compare`. All settings get the same splits.
    size : int, optional
        Mine only so many sessions of each 40%.
    splits : int
        How many random splits to average.

    Returns
    -------
    list of AudienceScore
        One for each of the settings.

    Examples
    --------
    >>> (score,) = compare_audiences("site.semwum", splits=2)
    >>> score.bits > 1
    True
    """
    if splits < 2 or (size is not None and size < 1) or seed < 0:
        raise SemwumError("`splits=` is 2 or more, `size=` 1 or more, and `seed=` 0 or more.")
    chosen = several(settings) if settings else []
    for one in chosen:
        check_names(one.page_sim, one.session_sim)
    data = read_inputs(sessions, hierarchy, site, reading, chosen[0].never if chosen else ())
    chosen, public = chosen or [data.settings], data.sessions
    if public.signed_in is not None:
        public = public.take(~public.signed_in)
    random, figures = np.random.default_rng(seed), [list[Floats]() for _ in chosen]
    names = [""] * len(chosen)
    for split in range(splits):
        notes.info("Mining split %d of %d.", split + 1, splits)
        order, half = random.permutation(len(public)), int(HALF * len(public))
        halves = [public.take(np.sort(order[at : at + half][:size])) for at in (0, half)]
        shown, hidden = _with_a_page_hidden(public.take(order[2 * half :]), random)
        if not (half and len(hidden)):
            raise SemwumError(
                f"Too few sessions have {MIN_PAGES} different pages to test on. Give a longer log."
            )
        for at, one in enumerate(chosen):
            models = [
                fit(part, data.hierarchy, one, site=data.site, blend=False) for part in halves
            ]
            figures[at].append(_figures(models, halves, shown, hidden))
            names[at] = models[0].settings.page_sim or ""
    return [_score(name, len(halves[0]), rows) for name, rows in zip(names, figures, strict=True)]


def information_gain(
    training: Sessions, groups: Ints, shown: Sessions, assigned: Ints, hidden: Ints
) -> float:
    """The mean of log2 P(hidden page | group) / P(hidden page), among the pages not shown.

    All sessions are over the same pages. Of `PRIOR_VIEWS`, the one that gains most is used.
    """
    counts = np.zeros((max(groups.max(), assigned.max()) + 1, len(training.pages)))
    np.add.at(counts, (groups.repeat(training.distinct), training.weights.indices), 1)
    site = counts.sum(axis=0, keepdims=True) + 0.1
    site /= site.sum()

    def log_chance(tables: Floats, rows: Ints) -> float:
        seen = np.bincount(shown.rows, tables[rows[shown.rows], shown.views], len(shown))
        return float(np.log2(tables[rows, hidden] / (1 - seen)).mean())

    sizes = counts.sum(axis=1, keepdims=True)
    best = max(log_chance((counts + n * site) / (sizes + n), assigned) for n in PRIOR_VIEWS)
    return best - log_chance(site, np.zeros_like(assigned))


def _with_a_page_hidden(sessions: Sessions, random: np.random.Generator) -> tuple[Sessions, Ints]:
    """The long sessions, each with one view of every page but one; and those hidden pages."""
    long = sessions.take(sessions.distinct >= MIN_PAGES)
    pages = long.views[first_places(long.rows, long.views, len(long.pages))]
    places = offsets_of(long.distinct)[:-1] + random.integers(long.distinct)
    views = np.delete(pages, places)
    offsets, seconds = offsets_of(long.distinct - 1), np.full(len(views), np.nan)
    return Sessions(long.pages, offsets, views, seconds, long.starts, long.visitors), pages[places]


def _figures(models: list[Model], halves: list[Sessions], shown: Sessions, hidden: Ints) -> Floats:
    """Profiles, bits, halves and labels, of two models on one split."""
    from sklearn.metrics import adjusted_mutual_info_score

    assigned = [model.audiences.predict(shown)[0] for model in models]
    bits = [
        information_gain(training, model.audiences.assignment, shown, groups, hidden)
        for model, training, groups in zip(models, halves, assigned, strict=True)
    ]
    common = set.intersection(*({one.label for one in model.profiles} for model in models))
    labels = [sum(one.share for one in model.profiles if one.label in common) for model in models]
    profiles = [len(model.profiles) for model in models]
    agreement = adjusted_mutual_info_score(*assigned)
    return np.array([np.mean(profiles), np.mean(bits), agreement, np.mean(labels)])


def _score(page_sim: str, sessions: int, rows: list[Floats]) -> AudienceScore:
    (profiles, *means), (_, *noises) = np.mean(rows, axis=0), np.std(rows, axis=0, ddof=1)
    pairs = np.column_stack([means, noises]).ravel().tolist()
    return AudienceScore(page_sim, sessions, float(profiles), *pairs)
