"""Train on some sessions, test each method on the others, and sum up."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from semwum.content import Site, public_part, with_site
from semwum.core.arguments import several
from semwum.core.errors import SemwumError
from semwum.evaluate.inputs import read_inputs
from semwum.evaluate.metrics import Result, Run, label_of, pooled, summarise
from semwum.evaluate.protocols import (
    PROTOCOLS,
    SPLIT_AT_RANDOM,
    CaseSet,
    Fold,
    Sampling,
    make_folds,
)
from semwum.evaluate.runs import Experiment, run_methods
from semwum.evaluate.splits import Split, latest_sessions, splits, without_pages
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import LogSettings
from semwum.model import Model, Settings
from semwum.recommend import METHOD_NAMES, Method, MethodSpec
from semwum.runtime.progress import notes
from semwum.sessions import Sessions
from semwum.similarity import check_names

TOPS = (5, 10, 15, 20)
CASES = 2_000
TRAIN = 0.8


def compare(
    sessions: Model | Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    settings: Settings | Sequence[Settings] | None = None,
    protocol: str | Sequence[str] = "next",
    methods: str | Method | MethodSpec | Sequence[str | Method | MethodSpec] = METHOD_NAMES,
    *,
    train: float | Sequence[float] | None = None,
    test: Sessions | Inputs | None = None,
    latest: float | Sequence[float] | None = None,
    revisits: bool = False,
    min_support: int = 0,
    tune: bool = True,
    against: str | None = None,
    top: int | Sequence[int] = TOPS,
    subsets: bool = False,
    cases: int | None = CASES,
    seed: int = 0,
    reading: LogSettings | None = None,
    site: Site | Input | None = None,
) -> list[Result]:
    """Test methods on held-out sessions, under each combination of the arguments' values.

    Parameters
    ----------
    sessions : Model, Sessions, or what `semwum.mine` takes
        A model, or the path of one, also gives the defaults of `hierarchy` and `settings`.
    hierarchy : Hierarchy or path, optional
        By default, the URL tree.
    settings : Settings or a sequence of them, optional
        The measures and other settings to mine the training sessions with.
    protocol : {"next", "related", "new-page", "most-significant", "random"} or a sequence of them
        Which page of a test session is to be found. The last two split at random, not by time.
    methods : name, class or MethodSpec, or a sequence of them
        By default, all that are built in. `variants` gives a method with several options.
    train : float or a sequence of them, optional
        The share of the sessions to train on; by default 0.8. The rest are tested on.
    test : Sessions, or what `semwum.mine` takes, optional
        The sessions to test on. All of `sessions` are then for training.
    latest : number or a sequence of them, optional
        Train on only so many of the newest training sessions, and test on the same cases.
        A number below 1 is a share of all `sessions`.
    revisits : bool
        For "next", let a page already viewed be recommended and be the target.
    min_support : int
        Leave out the cases whose target fewer training sessions view.
    tune : bool
        Choose the baselines' options on a validation split of the training sessions.
    against : str, optional
        The `label` of the method that each `ratio` is to. By default, the best baseline.
    top : int or a sequence of them
        The lengths of list to score.
    subsets : bool
        For "random", also give results for hidden pages of high significance and of high rank.
    cases : int or None
        The most cases to sample, or None for all. Every method gets the same ones.
    seed : int
        Seeds the random split and the sample.
    reading : LogSettings, optional
        How to read logs.
    site : Site, URL or path, optional
        The site's own pages, as for `semwum.mine`. By default, those that a model holds.

    Returns
    -------
    list of Result
        One for each method, settings, protocol, share, `latest`, subset and length.

    Examples
    --------
    >>> markov, popular = compare("site.semwum", methods=["markov", "popular"], top=5, cases=200)
    >>> markov.recall > popular.recall
    True
    """
    protocols, tops = _distinct(protocol), sorted(_distinct(top))
    shares = _distinct(TRAIN if train is None else train)
    sizes = [None] if latest is None else _distinct(latest)
    specs = _distinct([m if isinstance(m, MethodSpec) else MethodSpec(m) for m in several(methods)])
    peers, sampling = _peers(specs, against), Sampling(cases, seed, revisits, min_support)
    chosen_settings = _distinct(settings) if settings else []
    _check(chosen_settings, protocols, shares, sizes, tops, sampling)
    if test is not None and train is not None:
        raise SemwumError(
            "With `test=`, the other input is all training. Leave `train=` out, or use `latest=`."
        )
    never = chosen_settings[0].never if settings else ()
    data = read_inputs(sessions, hierarchy, site, reading, never, test)
    all_settings = chosen_settings or [data.settings]
    experiment = Experiment(
        data.hierarchy, data.site, all_settings, specs, peers, tops[-1], tune, seed
    )
    by_time = test is None and not set(protocols) <= set(SPLIT_AT_RANDOM)
    if (by_time or latest) and np.isnan(data.sessions.starts).all():
        notes.info("The sessions have no times, so the last ones given count as the newest.")
    if "most-significant" in protocols and not (data.sessions.seconds > 0).any():
        notes.info("With no dwell times, the most significant page is often a tie, settled by lot.")

    counts = [_count(size, len(data.sessions)) for size in sizes]
    results: list[Result] = []
    for split in splits(data.sessions, data.test, protocols, shares, seed):
        held_out, _ = split.test.without_widget_views()  # or its own lists would be the targets
        if data.site:  # a view of a copy is one of its canonical page, as it is in training
            held_out = with_site(held_out, public_part(data.site, split.training.pages))
        folds = make_folds(split.training, held_out, split.protocols, sampling)
        for count in dict.fromkeys(n and min(n, len(split.training)) for n in counts):
            results += _results(experiment, split, folds, count, tops, subsets)
    return results


def _results(
    experiment: Experiment,
    split: Split,
    folds: list[Fold],
    latest: int | None,
    tops: list[int],
    subsets: bool,
) -> Iterator[Result]:
    """Run each fold, and sum up each protocol over its folds."""
    training = latest_sessions(split.training, latest)
    outcomes = [
        run_methods(experiment, without_pages(training, fold.deleted), fold.case_sets)
        for fold in folds
    ]
    for name in split.protocols:
        case_sets = [fold.case_sets[name] for fold in folds if name in fold.case_sets]
        by_method = zip(*(runs[name] for runs in outcomes if name in runs), strict=True)
        runs, first = [pooled(own) for own in by_method], case_sets[0]
        _describe(name, len(training), case_sets, runs)
        groups = np.concatenate([one.groups for one in case_sets])
        parts = {"all": np.ones(len(groups), bool), **(first.subsets if subsets else {})}
        about = {
            "protocol": name,
            "revisits": first.revisits,
            "train": split.share,
            "latest": latest,
        }
        for subset, chosen in parts.items():
            if chosen.any():
                yield from summarise(runs, groups, chosen, tops, subset=subset, **about)


def _describe(protocol: str, trained_on: int, case_sets: list[CaseSet], runs: list[Run]) -> None:
    asked, available = sum(map(len, case_sets)), sum(one.available for one in case_sets)
    sample = f"a seeded sample of {asked:,} of the " * (asked < available)
    notes.info(
        f"Protocol {protocol}: trained on {trained_on:,} sessions, and tested on "
        f"{sample}{available:,} cases in {len(case_sets[0].test):,} others."
    )
    if runs[0].unreachable:
        notes.info(
            f"In {runs[0].unreachable / asked:.1%} of the cases every method must miss: the page "
            "is new, is not known to be public in training, or is never to be recommended."
        )
    if tuned := dict.fromkeys(r.method_fields["method"] for r in runs if r.method_fields["tuned"]):
        notes.info(f"Tuned on the newest training sessions: {', '.join(tuned)}.")


def _peers(specs: list[MethodSpec], against: str | None) -> list[MethodSpec]:
    """The method whose label is `against`, or else the baselines."""
    if against is None:
        return [spec for spec in specs if spec.is_baseline]
    labels = [label_of(spec.name, spec.options) for spec in specs]
    if against not in labels:
        raise SemwumError(
            f"`against=` names one of the methods compared, and {against!r} is none. "
            f"Choose {', '.join(map(repr, labels))}."
        )
    return [specs[labels.index(against)]]


def _count(size: float | None, sessions: int) -> int | None:
    """A value of `latest` as a number of sessions."""
    return None if size is None else max(int(size * sessions if size < 1 else size), 1)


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
    sizes: list[float | None],
    tops: list[int],
    sampling: Sampling,
) -> None:
    for settings in all_settings:
        check_names(settings.page_sim, settings.session_sim)
    if unknown := [name for name in protocols if name not in PROTOCOLS]:
        raise SemwumError(f"There is no protocol {unknown[0]!r}. Choose {', '.join(PROTOCOLS)}.")
    if not all(0 < share < 1 for share in shares):
        raise SemwumError(
            "`train=`, the share of sessions to train on, lies between 0 and 1, such as 0.8."
        )
    if not all(size is None or 0 < size < 1 or (size >= 1 and size % 1 == 0) for size in sizes):
        raise SemwumError(
            "`latest=` is a number of sessions, such as 1500, or a share, such as 0.05."
        )
    if sampling.revisits and "next" not in protocols:
        raise SemwumError("`revisits=` changes only the protocol next. Add that, or leave it out.")
    if tops[0] < 1 or (sampling.limit is not None and sampling.limit < 1):
        raise SemwumError("`top=` and `cases=` are each 1 or more.")
    if min(sampling.seed, sampling.min_support) < 0:
        raise SemwumError("`seed=` and `min_support=` are each a whole number from 0 up.")
