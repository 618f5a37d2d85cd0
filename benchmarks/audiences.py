"""Profiles on real data: their number, time and overlap; and what sampling RFSC costs in recall."""

import logging
from itertools import combinations

from common import real_data, timed

from semwum.evaluate import compare
from semwum.hierarchy import load_hierarchy
from semwum.model import Settings, fit
from semwum.profiles import RfscSettings, find_audiences
from semwum.sessions.reading import read_sessions

METHODS = ("model", "hybrid", "profiles")
SITES = {  # sessions, hierarchy, the sample to try, and how many splits to average
    "NASA": ("nasa/events.csv", None, 3_000, 3),
    "Wikispeedia": ("wikispeedia/events.csv", "wikispeedia/site.ttl", RfscSettings().sample, 2),
}


def describe(sessions, hierarchy):
    usage = fit(sessions, hierarchy, blend=False).usage
    arguments = (usage.sessions, usage.hierarchy, usage.session_similarity, RfscSettings())
    audiences, seconds = timed(lambda: find_audiences(*arguments), repeats=2)
    leading = [{page.page for page in profile.pages[:5]} for profile in audiences.profiles]
    shared = max(len(a & b) for a, b in combinations(leading, 2))
    print(f"  {len(leading)} profiles in {seconds:.1f} s; two share at most {shared} leading pages")


def recalls(sessions, hierarchy, rfsc, splits):
    """Recall@20 of each method on each split, with a random page hidden."""
    settings = Settings(rfsc=rfsc)
    runs = [
        compare(sessions, hierarchy, settings, "random", METHODS, top=20, cases=4000, seed=seed)
        for seed in range(splits)
    ]
    return {m: [r.recall for run in runs for r in run if r.method == m] for m in METHODS}


if __name__ == "__main__":
    logging.disable(logging.INFO)
    for name, (events, ontology, sample, splits) in SITES.items():
        print(name)
        sessions = read_sessions(real_data(events))[0]
        hierarchy = ontology and load_hierarchy(real_data(ontology))
        describe(sessions, hierarchy)
        exact = recalls(sessions, hierarchy, RfscSettings(exact=True), splits)
        sampled = recalls(sessions, hierarchy, RfscSettings(sample=sample), splits)
        for method in METHODS:
            figures = (
                f"{sum(run) / splits:.3f} ({' '.join(f'{recall:.3f}' for recall in run)})"
                for run in (exact[method], sampled[method])
            )
            print(
                "  {:9} exact {}   sample of {:,}: {}".format(
                    method, next(figures), sample, *figures
                )
            )
