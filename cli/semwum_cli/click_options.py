"""The options of the commands that read clicks and page text."""

from typing import Annotated, Any

import typer

from semwum_cli.options import file_option

CLICKS_HELP = "A table of query, page and optionally clicks; or an access log with site searches."
Clicks = Annotated[str, typer.Argument(metavar="CLICKS", help=CLICKS_HELP)]
Text = Annotated[
    str | None, file_option("A table of page and text, or a folder of HTML or text files.")
]
Language = Annotated[str, typer.Option(help="For stemming and stop words: a name, a code or none.")]
Embedder = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Compare texts with this sentence model: a folder, or a name to download from the "
        "Hugging Face hub. It needs the extra `embed`.",
    ),
]
Balance = Annotated[float, typer.Option(help="From 0 for text alone to 1 for clicks alone.")]
Weight = Annotated[
    float | None,
    typer.Option(help="From 0 for text alone to 1 for clicks alone. [default: from the data]"),
]
Top = Annotated[int, typer.Option(help="How many to list.")]


def click_options(
    skip_top: Annotated[
        int, typer.Option(metavar="N", help="Drop the N most clicked queries and pages.")
    ] = 0,
    keep: Annotated[int | None, typer.Option(metavar="M", help="Keep the next M of each.")] = None,
    min_visitors: Annotated[
        int, typer.Option(help="Where visitors are known, how many make a query or page public.")
    ] = 3,
    allow_secrets: Annotated[
        bool,
        typer.Option("--allow-secrets", help="Show queries and pages with an address or a token."),
    ] = False,
    query_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="In a table, the column of queries.")
    ] = None,
    clicks_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="In a table, the column that counts clicks.")
    ] = None,
    search_parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--search-parameter",
            metavar="NAME",
            help="In a log, the parameter that holds a search's words.",
        ),
    ] = None,
    search_engines: Annotated[
        bool, typer.Option("--search-engines", help="In a log, count other sites' searches too.")
    ] = False,
) -> dict[str, Any]:
    named = {"search_parameters": tuple(search_parameters)} if search_parameters else {}
    return named | {
        "skip_top": skip_top,
        "keep": keep,
        "min_visitors": min_visitors,
        "allow_secrets": allow_secrets,
        "query_column": query_column,
        "clicks_column": clicks_column,
        "search_engines": search_engines,
    }
