"""Fit the weights of "is it a person?" to the real logs, and test them with each site left out.

    python benchmarks/visitors.py [--write]

Nobody knows who the people were. But they load assets and most robots do not, so the weights are
fitted to predict that from the other signals, allowing for the errors of such labels. `--write`
puts the weights that all the sites give into `traffic/visitors/signals.py`.

The first table has each site judged by the other sites' weights. The second shows how steady the
count of sessions is, with the weights that were in place at the start.
"""

import argparse
import gzip
import logging
import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import real_data
from scipy.optimize import minimize
from scipy.special import expit

from semwum.runtime.parts import Parts
from semwum.sessions import read
from semwum.traffic.signals import log_odds
from semwum.traffic.visitors import signals
from semwum.traffic.visitors.adapting import PEOPLE_LOADING, ROBOTS_LOADING
from semwum.traffic.visitors.decision import IS_PERSON, IS_UNSURE, judge_visits

ASSET = re.compile(
    rb'(?i)"GET [^ ?]*\.(css|js|map|png|jpe?g|gif|svg|ico|webp|woff2?|[ot]tf|eot|mp4)[ ?]'
)
RIDGE = 1
SITE_SIZE = 500  # a site of n visits counts as sqrt(n * SITE_SIZE), and a visitor of n as sqrt(n)
ROUNDS = 3  # since the sites' priors depend on the weights


def judged(visits, own, groups):
    return judge_visits(Parts.of([visits]), own, groups).concat()


def without_assets(visits):
    return visits.with_columns(loads=False, loaded=False)


def labelled(visits, seen, fitted, offset):
    """The rows to fit to: signals as `seen`, with labels from the same `visits` as they were."""
    is_labelled = (pl.col("views") > 0) & (pl.col("overt") == 0) & (pl.col("coverage") > 0.5)
    rows = seen.with_columns(label=visits["loads"], coverage=visits["shows_assets"])
    share = 1 / pl.len().over("visitor").sqrt()
    return rows.filter(is_labelled).select(
        *(signal._replace(weight=1).term for signal in fitted),
        "label",
        "coverage",
        offset=offset,
        weight=share * (SITE_SIZE / share.sum()).sqrt(),
    )


def refitted(fitted, rows):
    """The signals with the weights under which the labels are likeliest."""
    values = rows.select(signal.meaning for signal in fitted).to_numpy().astype(float)
    label, coverage, offset, weight = rows["label", "coverage", "offset", "weight"].to_numpy().T
    least, span = ROBOTS_LOADING * coverage, (PEOPLE_LOADING - ROBOTS_LOADING) * coverage

    def loss_and_gradient(weights):
        person = expit(values @ weights + offset)
        likelihood = np.where(label, least + span * person, 1 - least - span * person)
        slope = (2 * label - 1) * span * person * (1 - person) / likelihood
        loss = RIDGE * weights @ weights / 2 - weight @ np.log(likelihood)
        return loss, RIDGE * weights - values.T @ (weight * slope)

    found = minimize(loss_and_gradient, np.zeros(len(fitted)), jac=True, method="L-BFGS-B").x
    return [s._replace(weight=round(w, 2)) for s, w in zip(fitted, found.tolist(), strict=True)]


def fit(sites):
    """The signals of a visit's own, fitted first, and those of its groups."""
    own, groups = (
        [signal._replace(weight=0) for signal in table]
        for table in (signals.BROWSING + signals.AGENT, signals.GROUPS)
    )
    for _ in range(ROUNDS):
        sites = [judged(visits, own, groups) for visits in sites]
        own = refitted(own, pl.concat(labelled(v, v, own, pl.col("prior")) for v in sites))
    # The groups must help both where the log has assets and where it has none.
    rows = [
        labelled(visits, judged(seen, own, groups), groups, pl.col("prior") + log_odds(own))
        for visits in sites
        for seen in (visits, without_assets(visits))
    ]
    return own, refitted(groups, pl.concat(rows))


def score(visits, own, groups):
    """How a site's visits are judged, as logged and with their assets hidden."""
    blind = judged(without_assets(visits), own, groups).select(blind=IS_PERSON)
    visits = judged(visits, own, groups).hstack(blind).filter(pl.col("views") > 0)
    source, loads = pl.col("referrer_kind"), pl.col("loads")
    is_home_only = (source == "none") & pl.col("home") & (pl.col("pages") == 1) & ~loads
    visitors = visits.group_by("visitor").agg(
        kept=IS_PERSON.any(),
        searcher=((source == "search") & loads).any(),
        home_only=is_home_only.all(),
    )
    return visits.select(
        visits=pl.len(),
        loading=loads.sum(),
        people=IS_PERSON.sum(),
        unsure=IS_UNSURE.sum(),
        blind_ratio=pl.sum("blind") / IS_PERSON.sum(),
        blind_agrees=(pl.col("blind") == IS_PERSON).mean(),
        searchers_kept=visitors.filter("searcher")["kept"].mean(),
        home_only_kept=visitors.filter("home_only")["kept"].mean(),
    ).row(0, named=True)


def steadiness(log):
    """A log's sessions; and over those, its eighths' and its own without the lines of assets."""

    def sessions(lines):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(b"".join(lines))
            return read(file.name).counts()["sessions"]

    lines = gzip.decompress(log.read_bytes()).splitlines(keepends=True)
    eighths = [lines[len(lines) * n // 8 : len(lines) * (n + 1) // 8] for n in range(8)]
    whole = sessions(lines)
    return {
        "sessions": whole,
        "in_eighths": sum(map(sessions, eighths)) / whole,
        "no_assets": sessions(line for line in lines if not ASSET.search(line)) / whole,
    }


def write(fitted):
    path = Path(signals.__file__)
    source = path.read_text()
    for signal in fitted:
        source = re.sub(
            rf'("{re.escape(signal.meaning)}", )[-\d.]+', rf"\g<1>{signal.weight}", source
        )
    path.write_text(source)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    logs = sorted(log for name in ("sites", "blogs") for log in real_data(name).glob("*.log.gz"))
    logs = {log.name.removesuffix(".log.gz"): log for log in logs}
    sites = {name: read(log).traffic.log.visits.concat() for name, log in logs.items()}
    scores = [
        {"site": name} | score(visits, *fit([v for other, v in sites.items() if other != name]))
        for name, visits in sites.items()
    ]
    own, groups = fit(list(sites.values()))
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=2):
        print(pl.DataFrame(scores))
        print(pl.DataFrame({"site": name} | steadiness(log) for name, log in logs.items()))
    for signal in own + groups:
        print(f"{signal.weight:+.2f}  {signal.meaning}")
    if options.write:
        write(own + groups)


if __name__ == "__main__":
    main()
