"""Profiles on real data: their number and time, each measure's, and what sampling RFSC costs."""

import logging

from common import real_data, timed

from semwum.evaluate import compare, compare_audiences
from semwum.hierarchy import load_hierarchy
from semwum.model import Settings, fit
from semwum.profiles import RfscSettings
from semwum.sessions.reading import read_sessions

MEASURES = ("sesm", "lin", "text", "url", "nasraoui")
METHODS = ("model", "hybrid")
SITES = {  # sessions, hierarchy, the sample to try, and how many splits to average
    "NASA": ("nasa/events.csv", None, 3_000, 3),
    "Wikispeedia": ("wikispeedia/events.csv", "wikispeedia/site.ttl", RfscSettings().sample, 2),
}


def describe(sessions, hierarchy):
    model = fit(sessions, hierarchy, blend=False)
    arguments = model.sessions, model.hierarchy, model.stated
    found, seconds = timed(lambda: model.settings.audience_finder(*arguments).find(), repeats=2)
    print(f"  {len(found.profiles)} profiles in {seconds:.1f} s")
    for size in (1500, None):
        for one in compare_audiences(sessions, hierarchy, list(map(Settings, MEASURES)), size=size):
            print(
                f"  {one.page_sim:9}{one.sessions:7,} sessions {one.profiles:3.0f} profiles   "
                f"bits {one.bits:.3f} ± {one.bits_noise:.3f}   "
                f"halves {one.halves:.3f} ± {one.halves_noise:.3f}   "
                f"labels {one.labels:.2f} ± {one.labels_noise:.2f}"
            )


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
