"""The experiments of Kabir 2012, chapter 6, as one call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from semwum.content import Site
from semwum.evaluate.comparison import CASES, TOPS, compare
from semwum.evaluate.inputs import read_inputs
from semwum.evaluate.metrics import Result
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import LogSettings
from semwum.model import Model, Settings
from semwum.recommend import MethodSpec
from semwum.runtime.progress import notes
from semwum.sessions import Sessions

HIDDEN_SETS = ("most-significant", "random")
SESSION_MEASURES = ("wss", "bss", "cosine", "jaccard", "pearson")
RECOMMENDERS = ("model", "hybrid")
BASELINES = ("popular", "markov", "ease", "knn")  # left untuned, as the thesis's two are
# The thesis moves one option at a time, away from overlap on, one nearest profile (its NP),
# 100 neighbours (K) and a band of 0.1 (DSR). `model` is its model-based recommender.
VARIATIONS = (
    MethodSpec("model", {"nearest_profiles": 2}),
    MethodSpec("model", {"overlap": False}),
    MethodSpec("hybrid", {"neighbours": 200}),
    MethodSpec("hybrid", {"band": 0.05}),
    MethodSpec("hybrid", {"overlap": False}),
)


def published_measures(settings: Settings) -> list[Settings]:
    """The five session measures on URLs, then WSS on SESM and on Lin's measure."""
    on_urls = [replace(settings, page_sim="url", session_sim=name) for name in SESSION_MEASURES]
    semantic = [replace(settings, page_sim=name, session_sim="wss") for name in ("sesm", "lin")]
    return on_urls + semantic


def compare_as_published(
    sessions: Model | Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    settings: Settings | None = None,
    *,
    top: int | Sequence[int] = TOPS,
    cases: int | None = CASES,
    seed: int = 0,
    reading: LogSettings | None = None,
    site: Site | Input | None = None,
) -> list[Result]:
    """Run the thesis's two recommenders under each of its measures, beside four baselines.

    That is seven measures on both hidden sets and three splits. As in the thesis, the options are
    varied on one split only: here, the one of 80%.

    Parameters
    ----------
    sessions, hierarchy, top, cases, seed, reading, site
        As for `compare`.
    settings : Settings, optional
        Everything but its two measures is used.

    Returns
    -------
    list of Result

    Examples
    --------
    >>> import semwum
    >>> sessions = semwum.Sessions.of([["/a", "/b", "/c"]] * 10)
    >>> sorted({result.train for result in compare_as_published(sessions, top=1, cases=1)})
    [0.7, 0.8, 0.9]
    """
    never = settings.never if settings else ()
    read = read_inputs(sessions, hierarchy, site, reading, never)
    data, measures = (read.sessions, read.hierarchy), published_measures(settings or read.settings)
    common: dict[str, Any] = {
        "top": top,
        "subsets": True,
        "cases": cases,
        "seed": seed,
        "site": read.site,
        "tune": False,
    }
    methods = [*RECOMMENDERS, *BASELINES]
    notes.info(f"Running {len(measures)} measures on each of 3 splits. It may take some minutes.")
    return [
        *compare(*data, measures, HIDDEN_SETS, [*methods, *VARIATIONS], train=0.8, **common),
        *compare(*data, measures, HIDDEN_SETS, methods, train=(0.7, 0.9), **common),
    ]
