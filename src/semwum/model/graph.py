"""A model as RDF, in the semwum vocabulary. It names no private page."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse, serialize

from semwum.core.arrays import Floats, Ints, Mask, largest
from semwum.core.errors import SemwumError
from semwum.hierarchy import ROOT, Hierarchy, SkosDescriber
from semwum.io.files import PathLike
from semwum.model.contents import Contents
from semwum.model.counts import concept_steps, periods
from semwum.model.file import read_file
from semwum.profiles import REMAINDERS, site_weights
from semwum.rdf import (
    Description,
    Properties,
    QueryGraph,
    cached_graph,
    origin_of,
    save_rdf,
    term,
    to_quads,
    valid_iri,
)
from semwum.traffic import MIN_VISITORS

CARES_MIN_KL_TERM = 0.05  # a profile cares about a concept if weight * ln(lift) reaches this,
CARES_MIN_WEIGHT = 0.5  # or if the weight alone reaches this, at no less than the site's
MOST_VIEWED = 200  # pages, and concepts, that a profile gives weights for beside its top ones
MAX_TRANSITIONS = MAX_SOURCES = 1_000  # the commonest

_SCHEME, _RUN = NamedNode("urn:semwum:hierarchy"), NamedNode("urn:semwum:run")
_LISTS_WRITTEN = ("keep_params", "drop_params")  # other lists may name pages, and are only counted


def export(model: Contents, path: PathLike, *, origin: str | None = None) -> None:
    """Save a model's profiles, concepts, public pages, traffic and settings as RDF.

    Parameters
    ----------
    model : Model
    path : path
        Ends in `.ttl`, `.nt`, `.rdf`, `.owl` or `.jsonld`.
    origin : str, optional
        The scheme and host to put before paths, such as `https://example.org`. By default it is
        the hierarchy's, or else the log's host.

    Examples
    --------
    >>> import semwum
    >>> export(semwum.load("site.semwum"), "profiles.ttl")
    """
    quads, prefixes = _model_quads(model, origin)
    save_rdf(quads, path, prefixes)


def query_graph(model: Contents | PathLike, *, cache: bool = True) -> QueryGraph:
    """A model's export, ready for SPARQL.

    Parameters
    ----------
    model : Model or path
    cache : bool
        Whether the graph of a large model file is kept in the user's cache, for the next call.

    Returns
    -------
    QueryGraph

    Examples
    --------
    >>> query_graph("site.semwum").query("profiles").rows[0][1]
    'Admissions'
    """
    if isinstance(model, Contents):
        return QueryGraph.of_quads(*_model_quads(model))

    def read() -> tuple[Iterator[Quad], dict[str, str]]:
        return _model_quads(read_file(Contents, model))

    return cached_graph(Path(model), read) if cache else QueryGraph.of_quads(*read())


def model_turtle(model: Contents, origin: str | None = None) -> str:
    """A model's export, as Turtle."""
    quads, prefixes = _model_quads(model, origin)
    return (serialize(quads, format=RdfFormat.TURTLE, prefixes=prefixes) or b"").decode()


def _model_quads(
    model: Contents, origin: str | None = None
) -> tuple[Iterator[Quad], dict[str, str]]:
    """The run, the profiles, the concepts, pages, traffic and vocabulary; and their prefixes."""
    hierarchy = model.hierarchy
    skos = SkosDescriber(hierarchy, _origin(model, origin))
    spans, bounds = _periods(model)
    descriptions = chain(
        [_run(model)],
        _profiles(model, hierarchy, skos),
        _concepts(hierarchy, skos),
        _pages(hierarchy, skos),
        _transitions(model, skos),
        _sources(model),
        spans,
    )
    vocabulary = parse((files("semwum_ontologies") / "semwum.ttl").read_bytes(), RdfFormat.TURTLE)
    return chain(to_quads(descriptions), bounds, vocabulary), skos.prefixes


def _origin(model: Contents, given: str | None) -> str:
    if given is None:
        host = model.audit and model.audit.host
        return model.hierarchy.origin or (f"https://{host}" if host else "")
    if origin_of(given) != given.removesuffix("/") or valid_iri(given) != given:
        raise SemwumError(f"{given!r} is not a scheme and host. Give one like https://example.org.")
    return origin_of(given)


def _run(model: Contents) -> Description:
    software = [
        ("rdf:type", term("prov:SoftwareAgent")),
        ("rdfs:label", f"semwum {version('semwum')}"),
    ]
    counts = {
        "sessionCount": len(model.sessions),
        "pageCount": int((model.hierarchy.views > 0).sum()),
    }
    return _RUN, [
        *_instance("Run", **counts),
        ("prov:wasAssociatedWith", software),
        ("prov:used", _SCHEME),
        *(("semwum:setting", _instance("Setting", name=n, value=v)) for n, v in _settings(model)),
    ]


def _settings(model: Contents) -> Iterator[tuple[str, Any]]:
    """Each setting's name and value. Of a list of globs there is only its length."""
    chosen, clustering = asdict(model.settings), model.audiences.clustering
    chosen |= chosen.pop("rfsc") | (asdict(model.reading) if model.reading else {})
    chosen |= {"accept": clustering.accept, "reject": clustering.reject, "gamma": clustering.gamma}
    for name, value in sorted(chosen.items()):
        if name in _LISTS_WRITTEN:
            yield from ((name, item) for item in value)
        elif isinstance(value, list | tuple):
            yield from [(f"{name}_count", len(value))] if value else []
        elif value is not None:
            yield name, value


def _profiles(model: Contents, hierarchy: Hierarchy, skos: SkosDescriber) -> Iterator[Description]:
    pages, concepts, site_pages = hierarchy.pages, skos.concept_nodes, site_weights(model.sessions)
    site_concepts = site_pages @ hierarchy.ancestry

    def public(urls: list[str]) -> list[int]:
        return [page for page in pages.find(urls).tolist() if pages.public[page]]

    for at, profile in enumerate(model.profiles):
        by_page = model.audiences.weights[[at]].toarray()[0] * (profile.kind not in REMAINDERS)
        by_concept = np.minimum(by_page @ hierarchy.ancestry, 1)
        cared = _cared_about(by_concept, site_concepts, hierarchy.named).tolist()
        top_pages = public([page.page for page in profile.pages])
        found = (hierarchy.index.get(concept.iri) for concept in profile.concepts)
        top_concepts = [concept for concept in found if concept and hierarchy.named[concept]]

        properties = _instance("Profile", id=profile.id, share=profile.share)
        properties += [("rdfs:label", profile.label), ("prov:wasGeneratedBy", _RUN)]
        if profile.stability is not None:
            properties.append(("semwum:stability", profile.stability))
        properties += [("semwum:caresAbout", concepts[concept]) for concept in cared]
        for position, page in enumerate(public(profile.prototype), 1):
            step = _instance("Step", page=skos.page_node(pages.urls[page]), position=position)
            properties.append(("semwum:prototype", step))
        for c, numbers in _weights(by_concept, site_concepts, hierarchy.named, top_concepts, cared):
            weight = _instance("ConceptWeight", concept=concepts[c], **numbers)
            properties.append(("semwum:conceptWeight", weight))
        for page, numbers in _weights(by_page, site_pages, pages.public, top_pages, []):
            weight = _instance("PageWeight", page=skos.page_node(pages.urls[page]), **numbers)
            properties.append(("semwum:pageWeight", weight))
        yield _profile_node(profile.id), properties


def _cared_about(weights: Floats, site: Floats, named: Mask) -> Ints:
    viewed = np.flatnonzero(named & (weights > 0))[1:]  # everyone views the root
    weights, lifts = weights[viewed], (weights[viewed] / site[viewed]).round(9)
    distinctive = weights * np.log(lifts) >= CARES_MIN_KL_TERM
    return viewed[distinctive | (weights >= CARES_MIN_WEIGHT) & (lifts >= 1)]


def _weights(
    weights: Floats, site: Floats, nameable: Mask, ranked: list[int], further: list[int]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The weight, lift and any rank of the ranked items, the further ones and the most viewed."""
    viewed: Ints = np.flatnonzero(nameable & (weights > 0))
    most_viewed = viewed[largest(weights[viewed], MOST_VIEWED)].tolist()
    for at, item in enumerate(dict.fromkeys([*ranked, *further, *most_viewed])):
        weight, rank = float(weights[item]), {"rank": at + 1} if at < len(ranked) else {}
        yield item, {"weight": weight, "lift": weight / float(site[item]), **rank}


def _concepts(hierarchy: Hierarchy, skos: SkosDescriber) -> Iterator[Description]:
    root = skos.concept_nodes[ROOT]
    yield _SCHEME, [("rdf:type", term("skos:ConceptScheme")), ("skos:hasTopConcept", root)]
    page_counts = np.bincount(hierarchy.ancestry.indices, minlength=len(hierarchy))
    columns = (hierarchy.counts, hierarchy.pac, hierarchy.spi, hierarchy.levels, page_counts)
    count, pac, spi, level, pages = (column.tolist() for column in columns)

    def details(c: int) -> Properties:
        numbers = _own(count=count[c], pac=pac[c], spi=spi[c], level=level[c], pageCount=pages[c])
        return [("skos:inScheme", _SCHEME), *numbers]

    yield from skos.concepts(details)


def _pages(hierarchy: Hierarchy, skos: SkosDescriber) -> Iterator[Description]:
    urls, claimed = hierarchy.pages.urls, hierarchy.claimed.tolist()
    return skos.pages(lambda page: _own(url=urls[page], claimed=claimed[page]))


def _transitions(model: Contents, skos: SkosDescriber) -> Iterator[Description]:
    steps, nodes = concept_steps(model), skos.concept_nodes
    for row, counts in _counted(model, steps, MAX_TRANSITIONS, MIN_VISITORS):
        ends = {"from": nodes[row["concept"]], "to": nodes[row["target"]]}
        yield None, _instance("Transition", **ends, stepCount=row["rows"]) + counts


def _sources(model: Contents) -> Iterator[Description]:
    if (arrivals := model.sessions.arrivals) and arrivals.values["channel"]:
        rows = arrivals.to_frame().select("channel", "source").with_row_index("session")
        for row, counts in _counted(model, rows.drop_nulls("channel"), MAX_SOURCES):
            name = {"sourceName": row["source"]} if row["source"] else {}
            yield None, _instance("Source", channel=row["channel"], **name) + counts


def _periods(model: Contents) -> tuple[list[Description], list[Quad]]:
    """The periods, and the statements of when each starts and ends."""
    table, timed = periods(model.sessions)
    counted = {row["position"]: counts for row, counts in _counted(model, timed, len(table))}
    descriptions: list[Description] = []
    bounds = []
    for position, period in enumerate(table.to_dicts()):
        times = {end: period[end].isoformat().replace("+00:00", "Z") for end in ("start", "end")}
        node = NamedNode(f"urn:semwum:period:{times['start']}")
        counts = counted.get(position) or _own(sessionCount=0)
        descriptions.append((node, _instance("Period", complete=period["complete"]) + counts))
        bounds += [
            Quad(node, term(f"semwum:{end}"), Literal(time, datatype=term("xsd:dateTime")))
            for end, time in times.items()
        ]
    return descriptions, bounds


def _counted(
    model: Contents, rows: pl.DataFrame, most: int, people: int = 1
) -> Iterator[tuple[dict[str, Any], Properties]]:
    """The commonest values of the columns beside `session`, each with its counts as properties."""
    keys, at = rows.drop("session").columns, rows["session"].to_numpy()
    rows = rows.with_columns(
        profile=model.audiences.assignment[at], visitor=model.sessions.visitors[at]
    )
    totals, parts = (
        rows.group_by(columns)
        .agg(pl.n_unique("session", "visitor"), rows=pl.len())
        .filter(pl.col("visitor") >= people)
        for columns in (keys, [*keys, "profile"])
    )
    parts = parts.group_by(keys).agg(parts=pl.struct("profile", "session").sort_by("profile"))
    totals = totals.join(parts, keys, "left", nulls_equal=True)
    for row in totals.sort("session", *keys, descending=True).head(most).to_dicts():
        counts = _own(sessionCount=row["session"])
        for part in row["parts"] or ():
            node = _profile_node(model.profiles[part["profile"]].id)
            count = _instance("ProfileCount", profile=node, sessionCount=part["session"])
            counts.append(("semwum:byProfile", count))
        yield row, counts


def _profile_node(number: int) -> NamedNode:
    return NamedNode(f"urn:semwum:profile:{number}")


def _instance(kind: str, **values: Any) -> Properties:
    """The properties of a member of one of semwum's classes."""
    return [("rdf:type", term(f"semwum:{kind}")), *_own(**values)]


def _own(**values: Any) -> Properties:
    """Properties of semwum's own vocabulary."""
    return [(f"semwum:{name}", value) for name, value in values.items()]
