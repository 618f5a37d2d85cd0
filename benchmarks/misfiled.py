"""How many of 100 Wikispeedia pages, moved to another top-level subject, `misfiled` ranks first.

Usage: python benchmarks/misfiled.py [FIRST_SEED [SEEDS]]
The constants of semwum.analysis.filing were chosen on seeds 0 to 9. The default is 100 to 104.
"""

import sys
from dataclasses import replace

import numpy as np
from common import real_data
from scipy.sparse import csr_array

import semwum
from semwum.analysis import misfiled
from semwum.model import page_steps

MOVED = 100
LEAST_SESSIONS = (20, 50, 100)  # of a page that may be moved


def moved(model, subjects, least, seed):
    """The model with pages moved to a random concept of another subject, and those pages."""
    site, random = model.hierarchy, np.random.default_rng(seed)
    under, claims = site.ancestry[:, subjects].toarray(), site.claims.toarray()
    below = site.closure[:, subjects].toarray() & claims.any(axis=0)[:, None]
    pool = (under.sum(axis=1) == 1) & (model.sessions.session_counts >= least)
    pages = random.choice(np.flatnonzero(pool), MOVED, replace=False)
    for page in pages:
        subject = random.choice(np.flatnonzero(under[page] == 0))
        claims[page] = np.arange(len(site)) == random.choice(np.flatnonzero(below[:, subject]))
    return replace(model, hierarchy=replace(site, claims=csr_array(claims))), pages


def plain_vote(model, subjects, least):
    """Pages with enough sessions, by the lead of another subject among their steps."""
    size, steps = len(model.sessions.pages), page_steps(model.sessions)
    counts = csr_array((np.ones(len(steps)), (steps["page"], steps["next"])), (size, size))
    under = model.hierarchy.ancestry[:, subjects].toarray()
    votes = (counts + counts.T) @ under
    lead = ((votes * (1 - under)).max(axis=1) - (votes * under).max(axis=1)) / votes.sum(1).clip(1)
    return np.argsort(-lead * (model.sessions.session_counts >= least) * under.any(axis=1))


def main(first=100, count=5):
    events, hierarchy = real_data("wikispeedia/events.csv"), real_data("wikispeedia/site.ttl")
    model = semwum.mine(events, hierarchy=hierarchy, blend=False)
    site = model.hierarchy
    subjects = np.flatnonzero((site.levels == 2) & ~site.from_urls)
    print("least sessions | misfiled, by seed | mean | right subject | plain vote")
    for least in LEAST_SESSIONS:
        hits, right, plain = [], [], []
        for seed in range(first, first + count):
            changed, pages = moved(model, subjects, least, seed)
            found = misfiled(changed, MOVED)
            listed = site.pages.find(found["page"])
            is_hit = np.isin(listed, pages)
            hits.append(int(is_hit.sum()))
            suggested = np.array([site.index[iri] for iri in found["suggested_iri"]])
            right.append(site.ancestry[listed[is_hit], suggested[is_hit]].mean())
            plain.append(np.isin(plain_vote(changed, subjects, least)[:MOVED], pages).sum())
        print(
            f"{least} | {hits} | {np.mean(hits):.1f} | {np.mean(right):.0%} | {np.mean(plain):.1f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
