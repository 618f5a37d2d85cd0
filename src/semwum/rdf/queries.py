"""Safe, read-only SPARQL over a graph, and the queries that ship with semwum."""

import re
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.resources import files

from pyoxigraph import Quad, Store

from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.io.files import PathLike
from semwum.io.inputs import decoded, read_bytes
from semwum.rdf.guard import NOT_CODE, checked_query
from semwum.rdf.mistakes import diagnose
from semwum.rdf.reading import parse_rdf
from semwum.rdf.results import Answer
from semwum.rdf.syntax import head_of, rdf_syntax
from semwum.rdf.terms import PREFIXES, literal, valid_iri

# The engine recurses on each operator of a query. CPython on Windows refuses 256 MiB or more.
_STACK_BYTES = 255 << 20
_stack_setting = threading.Lock()


@dataclass(frozen=True)
class BundledQuery:
    """A query that ships with semwum."""

    question: str
    parameters: list[str]
    text: str


def bundled_queries() -> dict[str, BundledQuery]:
    """The queries that ship with semwum, by name. Each one's first line is its question."""
    queries = {}
    for file in sorted((files("semwum_ontologies") / "queries").iterdir(), key=str):
        text = file.read_text("utf-8")
        question = text.partition("\n")[0].removeprefix("# ")
        queries[file.name.removesuffix(".rq")] = BundledQuery(question, _parameters(text), text)
    return queries


@dataclass(frozen=True)
class QueryGraph:
    """Triples, for read-only SPARQL. The usual prefixes and their own are predeclared.

    Get one from `semwum.model.graph.query_graph` or `QueryGraph.of_file`.

    Examples
    --------
    >>> QueryGraph.of_file("site.ttl").query("ASK { ?child skos:broader ?parent }").rows
    [(True,)]
    """

    store: Store
    prefixes: dict[str, str]

    def __repr__(self) -> str:
        return f"<QueryGraph of {counted(len(self.store), 'triple')}>"

    @classmethod
    def of_quads(cls, quads: Iterable[Quad], prefixes: dict[str, str]) -> "QueryGraph":
        store = Store()
        store.bulk_extend(quads)
        return cls(store, prefixes)

    @classmethod
    def of_file(cls, path: PathLike) -> "QueryGraph":
        """Read an RDF file, without fetching anything that it refers to.

        Parameters
        ----------
        path : path
            Turtle, N-Triples, RDF/XML, JSON-LD or OWL/XML, compressed or not.

        Returns
        -------
        QueryGraph

        Examples
        --------
        >>> "skos" in QueryGraph.of_file("site.ttl").prefixes
        True
        """
        data = read_bytes(path)
        if not (syntax := rdf_syntax(head_of(data), str(path))):
            raise SemwumError(
                f"{path} is neither a model nor RDF. Give a file written by `semwum mine`, "
                "or Turtle, N-Triples, RDF/XML, JSON-LD or OWL/XML."
            )
        statements = parse_rdf(decoded(data), syntax, str(path))
        own = {name: iri for name, iri in statements.prefixes.items() if valid_iri(iri) == iri}
        return cls.of_quads(statements.quads, PREFIXES | own)

    def query(self, query: str, /, **parameters: str) -> Answer:
        """Run a SELECT, ASK, CONSTRUCT or DESCRIBE query.

        Parameters
        ----------
        query : str
            SPARQL, or the name of a bundled query.
        **parameters : str
            The query's own variables: `concept="Art"` fills in `$concept` as a string.

        Returns
        -------
        Answer
            With `variables` and `rows`, and the methods `csv` and `json`.

        Examples
        --------
        >>> graph = QueryGraph.of_file("site.ttl")
        >>> graph.query("SELECT (STRLEN($word) AS ?n) {}", word="Art").rows
        [(3,)]
        """
        if re.fullmatch(r"[\w-]*", name := query.strip()):
            bundled = bundled_queries()
            if name not in bundled:
                raise SemwumError(f"No query is called {name!r}. Choose from {', '.join(bundled)}.")
            query = bundled[name].text
        filled, prefixes = _with_parameters(query, parameters), self.prefixes

        def run() -> Answer:
            try:
                results = self.store.query(checked_query(filled, prefixes), prefixes=prefixes)
            except SyntaxError as error:
                cause = diagnose(query, prefixes) or diagnose(filled, prefixes)
                raise cause or SemwumError(f"The query is not valid SPARQL: {error}") from error
            return Answer.of(results, prefixes)

        try:
            return _run_on_large_stack(run)
        except (RuntimeError, OSError, ValueError) as error:
            raise SemwumError(f"The query cannot be run: {error}") from error


def _parameters(query: str) -> list[str]:
    return sorted(set(re.findall(rf"{NOT_CODE}|\$(\w+)", query)) - {""})


def _with_parameters(query: str, parameters: dict[str, str]) -> str:
    if not parameters:
        return query
    if unknown := sorted(parameters.keys() - (known := _parameters(query))):
        raise SemwumError(
            f"The query has no ${unknown[0]}. It takes: {', '.join(known) or 'none'}."
        )
    return re.sub(
        rf"{NOT_CODE}|\$(\w+)",
        lambda found: literal(str(parameters[found[1]])) if found[1] in parameters else found[0],
        query,
    )


def _run_on_large_stack(job: Callable[[], Answer]) -> Answer:
    """Run on a thread whose stack no query within the limits overflows. Ctrl-C still works."""
    future: Future[Answer] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    with _stack_setting:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    thread.join()  # frees its stack, which counts against a limit on memory
    return future.result()
