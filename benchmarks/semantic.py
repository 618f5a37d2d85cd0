"""Hierarchies and SPARQL against rdflib's default store, and SESM against nxontology."""

import random
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import rdflib
from common import real_data, timed
from nxontology import NXOntology

from semwum.hierarchy import (
    load_hierarchy,
    make_hierarchy,
    place,
)
from semwum.model import fit
from semwum.model.graph import query_graph
from semwum.rdf import bundled_queries
from semwum.sessions import Sessions
from semwum.sessions.reading import read_sessions
from semwum.similarity import page_similarity, similarity_to

PREFIXES = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n@prefix : <urn:x:> .\n"


def random_links(size, chance):
    """A synthetic DAG in which a tenth of the concepts have a second parent."""
    links = [(child, (child - 1) // 5) for child in range(1, size)]
    return links + [(c, chance.randrange(c // 2)) for c in range(10, size, 10)]


def skos_file(folder, size, links):
    path = folder / f"{size}.ttl"
    concepts = [f':c{c} a skos:Concept ; skos:prefLabel "Concept {c}"@en .\n' for c in range(size)]
    path.write_text(
        "".join([PREFIXES, *concepts, *(f":c{c} skos:broader :c{p} .\n" for c, p in links)])
    )
    return path


def report(what, ours, peer, theirs):
    print(f"{what}: {ours:.3f} s; {peer} {theirs:.2f} s; {theirs / ours:.1f}x as fast")


def loading(folder):
    path = skos_file(folder, 100_000, random_links(100_000, random.Random(1)))
    _, ours = timed(lambda: load_hierarchy(path).spi, repeats=2)
    _, theirs = timed(lambda: rdflib.Graph().parse(path))
    report("100,000 synthetic concepts, file to SPI", ours, "rdflib, parsing only,", theirs)

    chain = skos_file(folder, 5000, [(child, child - 1) for child in range(1, 5000)])
    print(f"a chain 5,000 deep, file to SPI: {timed(lambda: load_hierarchy(chain).spi)[1]:.3f} s")


def placing():
    urls = [f"/part{n % 50}/topic{n % 1000}/page{n}.html" for n in range(100_000)]
    sessions = Sessions.of([urls])
    globs = [(f"/part{n % 50}/topic{n}/**", f"urn:x:c{n}") for n in range(1000)]
    for name, hierarchy in (
        ("URL tree", None),
        ("1,000 globs", make_hierarchy({}, patterns=globs)),
    ):
        _, seconds = timed(lambda hierarchy=hierarchy: place(hierarchy, sessions).spi)
        print(f"placing 100,000 synthetic pages by {name}: {seconds:.2f} s")


def sesm(page_count=2000, concept_count=1000):
    chance = random.Random(2)
    links = [(f"c{c}", f"c{p}") for c, p in random_links(concept_count, chance)]
    claims = [
        (f"/p{page}", f"c{chance.randrange(concept_count)}")
        for page in range(page_count)
        for _ in range(chance.choice([1, 1, 2]))
    ]

    def all_pairs():
        hierarchy = make_hierarchy({}, links, claims)
        measure = page_similarity("sesm", hierarchy)
        return hierarchy, similarity_to(measure, np.arange(page_count), page_count)

    (hierarchy, matrix), ours = timed(all_pairs, repeats=3)
    urls = hierarchy.pages.urls
    spi = dict(zip(hierarchy.iris, hierarchy.spi.tolist(), strict=True))

    def pair_by_pair():
        ontology = NXOntology()
        ontology.graph.add_edges_from((parent, child) for child, parent in links + claims)
        ontology.freeze()
        own = {url: max(spi[c] for c in ontology.node_info(url).ancestors - {url}) for url in urls}
        return [
            max(map(spi.get, ontology.similarity(a, b).common_ancestors)) / max(own[a], own[b])
            for a, b in combinations(urls, 2)
        ]

    values, theirs = timed(pair_by_pair)
    assert np.allclose(values, matrix[np.triu_indices(page_count, 1)], atol=1e-6)
    report("SESM, all pairs of 2,000 synthetic pages", ours, "nxontology", theirs)


def querying():
    sessions, _ = read_sessions(real_data("wikispeedia/events.csv"))
    model = fit(sessions, load_hierarchy(real_data("wikispeedia/site.ttl")), blend=False)
    graph, peer = query_graph(model), model.graph()
    print(f"bundled queries on Wikispeedia, {len(peer):,} triples, text to rows:")
    totals = np.zeros(2)
    for name, query in bundled_queries().items():
        rows, ours = timed(lambda text=query.text: graph.query(text).rows, repeats=3)
        expected, theirs = timed(
            lambda text=query.text: list(peer.query(text, initNs=graph.prefixes)), repeats=2
        )
        assert len(rows) == len(expected), name
        report(f"  {name}", ours, "rdflib", theirs)
        totals += ours, theirs
    report("  all of them", totals[0], "rdflib", totals[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        loading(Path(scratch))
    placing()
    sesm()
    querying()
