"""A model as RDF, in the semwum vocabulary. It names no private page."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import numpy as np

from semwum.arrays import Floats, Ints, Mask, largest
from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.hierarchy import ROOT, Hierarchy, concept_statements, names_of, page_statements
from semwum.model.contents import Contents
from semwum.rdf import (
    QueryGraph,
    TurtleNames,
    literal,
    objects,
    origin_of,
    save_turtle,
    statement,
    valid_iri,
)

CARED_TELLING = 0.05  # a profile cares about a concept if weight * ln(lift) reaches this,
CARED_WEIGHT = 0.5  # or if the weight alone reaches this, at no less than the site's
HEAVIEST = 200  # pages, and concepts, that a profile gives weights for beside its telling ones

_SCHEME, _RUN = "<urn:semwum:hierarchy>", "<urn:semwum:run>"
_LINE = "\n    "


def export(model: Contents, path: PathLike, *, origin: str | None = None) -> None:
    """Save as Turtle, or as the N-Triples, RDF/XML or JSON-LD that the name asks for.

    `origin`, such as `https://example.org`, stands before paths. By default it is the hierarchy's,
    or else the log's host.
    """
    save_turtle(model_turtle(model, origin), path)


def query_graph(model: Contents) -> QueryGraph:
    """The model, ready for SPARQL."""
    return QueryGraph.of_turtle(model_turtle(model))


def model_turtle(model: Contents, origin: str | None = None) -> str:
    """The run, the profiles, the concepts and the pages; then the vocabulary that they use."""
    hierarchy = model.hierarchy
    names = names_of(hierarchy, _origin(model, origin))
    vocabulary = (files("semwum_ontologies") / "semwum.ttl").read_text("utf-8")
    prefixes, _, terms = vocabulary.partition("\n\n")
    return "".join(
        [
            *(names.header(), prefixes),
            *("\n\n# The run\n\n", _run(model)),
            *("\n# Profiles\n\n", *_profiles(model, names)),
            *("\n# Concepts\n\n", *_concepts(hierarchy, names)),
            *("\n# Pages\n\n", *_pages(hierarchy, names)),
            *("\n# The vocabulary\n\n", terms),
        ]
    )


def _origin(model: Contents, given: str | None) -> str:
    if given is None:
        host = model.audit and model.audit.host
        return model.hierarchy.origin or (f"https://{host}" if host else "")
    if origin_of(given) != given.removesuffix("/") or valid_iri(given) != given:
        raise SemwumError(f"{given!r} is not a scheme and host. Give one like https://example.org.")
    return origin_of(given)


def _run(model: Contents) -> str:
    chosen = asdict(model.settings)
    rfsc = chosen.pop("rfsc")
    clustering = model.audiences.clustering
    rfsc |= {"accept": clustering.accept, "reject": clustering.reject, "gamma": clustering.gamma}
    chosen |= rfsc | (asdict(model.reading) if model.reading else {})
    chosen.pop("exclude_addresses", None)  # clients' addresses are never written
    settings = [
        _node("Setting", name=name, value=value)
        for name, given in sorted(chosen.items())
        for value in (given if isinstance(given, list | tuple) else [given])
        if value is not None
    ]
    software = literal(f"semwum {version('semwum')}")
    return statement(
        _RUN,
        "a semwum:Run",
        f"prov:wasAssociatedWith [ a prov:SoftwareAgent ; rdfs:label {software} ]",
        f"prov:used {_SCHEME}",
        *_properties(
            sessionCount=len(model.sessions), pageCount=int((model.hierarchy.views > 0).sum())
        ),
        *(f"semwum:setting {setting}" for setting in settings),
        gap=_LINE,
    )


def _profiles(model: Contents, names: TurtleNames) -> Iterator[str]:
    hierarchy, pages = model.hierarchy, model.hierarchy.pages
    viewed = model.sessions.weights.indices
    site_pages = np.bincount(viewed, minlength=len(pages)) / len(viewed)
    site_concepts = site_pages @ hierarchy.ancestry
    for at, profile in enumerate(model.profiles):
        by_page = model.audiences.weights[[at]].toarray()[0]
        by_concept = np.minimum(by_page @ hierarchy.ancestry, 1)
        cared = _cared_about(by_concept, site_concepts, hierarchy.named)
        telling_pages = pages.find(page.page for page in profile.pages).tolist()
        telling_concepts = [hierarchy.index[concept.iri] for concept in profile.concepts]
        steps = (
            _node("Step", f"semwum:page {names.page(url)}", position=position)
            for position, url in enumerate(profile.prototype, 1)
        )
        page_weights = (
            _node("PageWeight", f"semwum:page {names.page(pages.urls[page])}", **numbers)
            for page, numbers in _weights(by_page, site_pages, pages.public, telling_pages)
        )
        concept_weights = (
            _node("ConceptWeight", f"semwum:concept {names.concept(hierarchy.iris[c])}", **numbers)
            for c, numbers in _weights(
                by_concept, site_concepts, hierarchy.named, telling_concepts, *cared.tolist()
            )
        )
        yield statement(
            f"<urn:semwum:profile:{profile.id}>",
            f"a semwum:Profile ; rdfs:label {literal(profile.label)}",
            f"prov:wasGeneratedBy {_RUN}",
            *_properties(id=profile.id, share=profile.share),
            objects("semwum:caresAbout", (names.concept(hierarchy.iris[c]) for c in cared)),
            *(f"semwum:prototype {step}" for step in steps),
            *(f"semwum:conceptWeight {weight}" for weight in concept_weights),
            *(f"semwum:pageWeight {weight}" for weight in page_weights),
            gap=_LINE,
        )


def _cared_about(weights: Floats, site: Floats, named: Mask) -> Ints:
    viewed = np.flatnonzero(named & (weights > 0))[1:]  # everyone views the root
    weights, lifts = weights[viewed], (weights[viewed] / site[viewed]).round(9)
    telling = weights * np.log(lifts) >= CARED_TELLING
    return viewed[telling | (weights >= CARED_WEIGHT) & (lifts >= 1)]


def _weights(
    weights: Floats, site: Floats, shown: Mask, telling: list[int], *wanted: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Weight, lift and any rank of the telling things, the wanted ones and the heaviest."""
    viewed: Ints = np.flatnonzero(shown & (weights > 0))
    heaviest = viewed[largest(weights[viewed], HEAVIEST)].tolist()
    for at, thing in enumerate(dict.fromkeys([*telling, *wanted, *heaviest])):
        rank = {"rank": at + 1} if at < len(telling) else {}
        yield thing, {"weight": weights[thing], "lift": weights[thing] / site[thing], **rank}


def _concepts(hierarchy: Hierarchy, names: TurtleNames) -> Iterator[str]:
    root = names.concept(hierarchy.iris[ROOT])
    yield statement(_SCHEME, "a skos:ConceptScheme", f"skos:hasTopConcept {root}")
    held = np.bincount(hierarchy.ancestry.indices, minlength=len(hierarchy))
    columns = (hierarchy.counts, hierarchy.pac, hierarchy.spi, hierarchy.levels, held)
    count, pac, spi, level, pages = (column.tolist() for column in columns)

    def details(c: int) -> list[str]:
        numbers = _properties(
            count=count[c], pac=pac[c], spi=spi[c], level=level[c], pageCount=pages[c]
        )
        return [f"skos:inScheme {_SCHEME}", " ; ".join(numbers)]

    yield from concept_statements(hierarchy, names, details)


def _pages(hierarchy: Hierarchy, names: TurtleNames) -> Iterator[str]:
    urls, claimed = hierarchy.pages.urls, hierarchy.claimed.tolist()

    def details(page: int) -> list[str]:
        return ["a schema:WebPage", *_properties(url=urls[page], claimed=claimed[page])]

    return page_statements(hierarchy, names, counted=True, details=details)


def _node(kind: str, *predicates: str, **values: Any) -> str:
    return f"[ {' ; '.join([f'a semwum:{kind}', *predicates, *_properties(**values)])} ]"


def _properties(**values: Any) -> list[str]:
    return [f"semwum:{name} {_turtle(value)}" for name, value in values.items()]


def _turtle(value: Any) -> str:
    if isinstance(value, int):
        return str(value).lower()  # a bool too
    if isinstance(value, float | np.floating) and np.isfinite(value):
        digits = f"{value:.12g}"
        return digits if "e" in digits else f"{digits}e0"  # the exponent makes it an xsd:double
    return literal(str(value))
