"""A model updated piece by piece beside one mined at once: recall@20 on later sessions."""

import logging

import numpy as np
import polars as pl
from common import real_data

import semwum

DAY = 86_400
SITES = {  # events, hierarchy, and the seconds that one update covers
    "NASA, day by day": ("nasa/events.csv", None, DAY),
    "Wikispeedia, a year at a time": ("wikispeedia/events.csv", "wikispeedia/site.ttl", 365 * DAY),
}
METHODS = ("blend", "profiles", "hybrid")


def recall(model, method, paths):
    """How often a session's last page is among the 20 recommended for the rest."""
    found = (model.recommend(path[:-1], top=20, method=method) for path in paths)
    wanted = (model.sessions.pages.find(path[-1:])[0] for path in paths)
    pages = model.sessions.pages
    return np.mean([w in pages.find(r.page for r in f) for f, w in zip(found, wanted, strict=True)])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for name, (events, ontology, period) in SITES.items():
        hierarchy = ontology and real_data(ontology)
        events = pl.read_csv(real_data(events)).with_columns(start=pl.min("time").over("session"))
        old = pl.col("start") < events["start"].quantile(0.8)
        paths = events.filter(~old).group_by("session", maintain_order=True).agg("page")["page"]
        paths = [path for path in paths.to_list() if path[-1] not in path[:-1] and path[1:]][:3000]
        train = events.filter(old).with_columns(part=(pl.col("start") - pl.min("start")) // period)
        first, *later = train.partition_by("part")
        updated = semwum.mine(first, hierarchy)
        for part in later:
            updated, _ = semwum.update(updated, part)
        at_once = semwum.mine(train, hierarchy)
        print(f"{name}: {len(later)} updates, {len(paths):,} cases")
        for method in METHODS:
            figures = (recall(model, method, paths) for model in (updated, at_once))
            print("  {:9} updated {:.3f}   at once {:.3f}".format(method, *figures))
