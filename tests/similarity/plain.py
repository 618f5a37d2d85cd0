"""Each formula as the papers state it, one pair at a time, and random sites to try them on."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import offsets_of
from semwum.hierarchy import Hierarchy, make_hierarchy, place
from semwum.sessions import Sessions
from semwum.similarity import SessionVectors, page_similarity, session_similarity

PAGE_MEASURES = ("url", "nasraoui", "sesm", "lin")
SESSION_MEASURES = ("wss", "bss", "cosine", "jaccard", "pearson", "ordered")


@dataclass
class Site:
    parents: dict[str, list[str]]
    claims: dict[str, list[str]]  # page -> concepts
    sessions: Sessions
    hierarchy: Hierarchy

    def above(self, concept):
        return {concept}.union(*(self.above(parent) for parent in self.parents[concept]))

    def level(self, concept):
        return 1 + max(map(self.level, self.parents[concept]), default=0)

    def page_matrix(self, name):
        urls = self.sessions.pages.urls
        above = [set().union(*map(self.above, self.claims[url])) for url in urls]
        views = self.sessions.views.tolist()
        count = {c: sum(c in above[page] for page in views) for c in self.parents}
        value = {
            c: {
                "sesm": math.exp(-count[c] / len(views)),
                "lin": -math.log((count[c] + 1) / (len(views) + 1)),
            }.get(name, self.level(c))
            for c in self.parents
        }

        def one(a, b):
            common, x, y = (max(value[c] for c in concepts) for concepts in (a & b, a, b))
            if name == "nasraoui":
                return min(1, common / max(1, max(x, y) - 1))
            if name == "lin":
                return 2 * common / (x + y) if x + y else 1
            return common / max(x, y)

        return np.array([[one(a, b) for b in above] for a in above])

    def weighted(self):
        """Each session as {page: significance}, in the order of first views."""
        weights = self.sessions.weights.toarray()
        paths = (self.sessions.path(at).tolist() for at in range(len(self.sessions)))
        return [
            {page: row[page] for page in path} for row, path in zip(weights, paths, strict=True)
        ]

    def measures(self, page_name="sesm", name="wss"):
        pages = page_similarity(page_name, self.hierarchy)
        return pages, session_similarity(name, self.hierarchy, pages)

    def session_matrix(self, page_name, name):
        pages = self.page_matrix("nasraoui" if name == "bss" else page_name)
        weighted = self.weighted()
        return np.array([[session_pair(name, a, b, pages) for b in weighted] for a in weighted])


def session_pair(name, a, b, pages):
    if name == "bss":
        return session_pair("wss", dict.fromkeys(a, 1), dict.fromkeys(b, 1), pages)
    if name == "cosine":
        norms = math.hypot(*a.values()) * math.hypot(*b.values())
        return sum(a[page] * b.get(page, 0) for page in a) / norms
    if name == "jaccard":
        return len(a.keys() & b.keys()) / len(a.keys() | b.keys())
    if name == "pearson":
        x, y = ([session.get(page, 0) for page in range(len(pages))] for session in (a, b))
        return max(0, np.corrcoef(x, y)[0, 1]) if np.ptp(x) and np.ptp(y) else 0
    structural = sum(a[i] * b[j] * pages[i, j] for i in a for j in b)
    wss = max(session_pair("cosine", a, b, pages), structural / sum(a.values()) / sum(b.values()))
    if name == "ordered" and len(a) > 1 and len(b) > 1:
        steps = len(set(pairwise(a)) & set(pairwise(b)))
        return (wss + steps / math.sqrt((len(a) - 1) * (len(b) - 1))) / 2
    return wss


def random_site(seed, most_parents=2, session_count=25):
    """A tree if `most_parents` is 1. Some sessions repeat, and some have under three pages."""
    random = Random(seed)
    parents = {"urn:c0": []}
    for number in range(1, random.randint(2, 14)):
        count = min(random.randint(1, most_parents), len(parents))
        parents[f"urn:c{number}"] = random.sample(list(parents), count)
    claims = {
        f"/p{number}": random.sample(list(parents), random.randint(1, most_parents))
        for number in range(random.randint(8, 18))
    }
    visits = [[(page, 10.0) for page in list(claims)[:3]]]
    while len(visits) < session_count:
        pages = random.choices(list(claims), k=random.randint(1, 7))
        fresh = [(page, random.uniform(1, 90)) for page in pages]
        visits.append(random.choice(visits) if random.random() < 0.15 else fresh)
    sessions = Sessions.of([[page for page, _ in visit] for visit in visits])
    sessions = replace(sessions, seconds=np.array([t for visit in visits for _, t in visit]))
    ontology = make_hierarchy(
        {iri: iri.removeprefix("urn:") for iri in parents},
        [(child, parent) for child in parents for parent in parents[child]],
        [(page, concept) for page in claims for concept in claims[page]],
    )
    hierarchy = place(ontology, sessions)
    return Site(parents, claims, sessions.over(hierarchy.pages), hierarchy)


def trails_of(pages, *sessions):
    """Sessions given as {URL: significance}."""
    dense = np.zeros((len(sessions), len(pages)))
    for row, session in zip(dense, sessions, strict=True):
        row[pages.find(session)] = list(session.values())
    weights = csr_array(dense)
    lengths = np.diff(weights.indptr)
    return SessionVectors(
        weights, np.arange(weights.nnz) - offsets_of(lengths)[:-1].repeat(lengths)
    )
