"""`export` and `sparql`."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.runtime.progress import notes
from semwum_cli.options import AsJson, ModelFile, output_option
from semwum_cli.output import print_json, print_table, print_text, printable, refuse_to_replace

if TYPE_CHECKING:
    from semwum.rdf import Answer, QueryGraph

app = typer.Typer()


class ResultFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@app.command()
def export(
    model: ModelFile,
    output: Annotated[
        str,
        output_option("Ends in .ttl, .nt, .rdf or .jsonld."),
    ],
    origin: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The site's scheme and host, if its inputs give none."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the hierarchy, the annotated profiles and the settings as RDF."""
    from semwum.model import graph, load

    refuse_to_replace(output, [model])
    mined = load(model)
    graph.export(mined, output, origin=origin)
    written = {
        "profiles": len(mined.profiles),
        "concepts": int(mined.hierarchy.named.sum()),
        "pages": int(mined.hierarchy.pages.public.sum()),
    }
    if as_json:
        print_json(written)
    counts = ", ".join(
        counted(count, things.removesuffix("s")) for things, count in written.items()
    )
    notes.info("Wrote %s: %s.", output, counts)


@app.command()
def sparql(
    source: Annotated[
        str | None, typer.Argument(metavar="MODEL-OR-RDF", help="A model, or an RDF file.")
    ] = None,
    query: Annotated[
        str | None,
        typer.Argument(
            metavar="QUERY",
            help="SPARQL, a file of it, or a bundled query's name. Leave it out to list those.",
        ),
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="Fill in the query's $NAME. May be repeated."),
    ] = None,
    form: Annotated[
        ResultFormat, typer.Option("--format", help="Under `table`, a graph is printed as Turtle.")
    ] = ResultFormat.TABLE,
    cache: Annotated[
        bool, typer.Option(help="Keep a large model's graph in your cache, for the next query.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Ask a model or an RDF file a SELECT, ASK, CONSTRUCT or DESCRIBE query."""
    from semwum.rdf import bundled_queries, term_hints

    if source is None or query is None:
        queries = bundled_queries().items()
        rows = [(name, ", ".join(each.parameters), each.question) for name, each in queries]
        headers = ["query", "param", "question"]
        if as_json:
            print_json([dict(zip(headers, row, strict=True)) for row in rows])
        else:
            print_table(headers, rows)
        return
    if lone := [pair for pair in param or [] if "=" not in pair]:
        raise SemwumError(f"--param {lone[0]} has no value. Write it as in --param concept=Art.")
    parameters = dict(pair.split("=", 1) for pair in param or [])
    text = query if query in bundled_queries() else _query_text(query)
    graph = _open(source, cache)
    answer = graph.query(text, **parameters)
    _print_answer(answer, ResultFormat.JSON if as_json else form)
    for hint in term_hints(graph, text):
        notes.info("%s", hint)
    if "concept" in parameters and not answer.rows:
        _suggest_concepts(graph, parameters["concept"])


def _suggest_concepts(graph: "QueryGraph", given: str) -> None:
    from semwum.rdf import concepts_like

    labels = concepts_like(graph, given)
    if any(label.lower().removesuffix("/") == given.lower().removesuffix("/") for label in labels):
        notes.info("%r is a concept, but the query finds nothing for it.", given)
    else:
        choice = f" Did you mean {' or '.join(map(repr, labels))}?" if labels else ""
        notes.info("No concept is called %r.%s", given, choice)


def _query_text(query: str) -> str:
    from semwum.io.inputs import decoded, read_bytes

    is_file = query == "-" or query.endswith((".rq", ".sparql")) or os.access(query, os.F_OK)
    return decoded(read_bytes(query)) if is_file else query


def _open(source: str, cache: bool) -> "QueryGraph":
    from semwum.rdf import QueryGraph, stored_graph

    if cache and (stored := stored_graph(Path(source))):
        return stored  # without waiting for the libraries that a model needs to load
    from semwum.model import graph, is_model

    if is_model(source):
        return graph.query_graph(source, cache=cache)
    return QueryGraph.of_file(source)


def _print_answer(answer: "Answer", form: ResultFormat) -> None:
    if form is ResultFormat.JSON:
        print(answer.json().decode())
    elif form is ResultFormat.CSV:
        text = answer.csv().decode()
        print(printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text, end="")
    elif answer.is_graph:
        print_text(answer.data.decode())
    elif rows := answer.rows:
        cells = ([str(c).lower() if isinstance(c, bool) else c for c in row] for row in rows)
        print_table(answer.variables, cells)
    else:
        notes.info("No rows match.")
