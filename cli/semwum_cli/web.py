"""For people and for sites: `report`, `serve` and `widget`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.logs import LogSettings
from semwum.recommend import DEFAULT_METHOD
from semwum.runtime.progress import notes
from semwum_cli.mining_options import mining_inputs, mining_options
from semwum_cli.options import (
    Goal,
    ModelFile,
    Never,
    Only,
    file_option,
    output_option,
    with_options,
)
from semwum_cli.output import refuse_to_replace
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    from semwum import Model

app = typer.Typer()

Quality = Annotated[bool, typer.Option(help="Say in the report how good the recommendations are.")]
Method = Annotated[str, typer.Option(metavar="NAME", help="The method to recommend by.")]
Titles = Annotated[str | None, file_option("Page text for titles: a table, or a folder of HTML.")]


@app.command()
@with_options(mining=mining_options, reading=reading_options)
def report(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="MODEL-OR-INPUT...", help="A model, or whatever `mine` reads."),
    ],
    mining: dict[str, Any],
    reading: LogSettings,
    output: Annotated[str, output_option("Where to save, as .html.")] = "report.html",
    title: Annotated[str | None, typer.Option(help="The report's heading.")] = None,
    quality: Quality = True,
) -> None:
    """Write one HTML page about a site's audiences, which works offline."""
    from semwum.web.report import check_report_name, write_report

    refuse_to_replace(output, mining_inputs(inputs, mining))
    check_report_name(output)
    write_report(_model(inputs, mining, reading), output, title=title, quality=quality)
    notes.info("Wrote %s.", output)


@app.command()
def serve(
    model: ModelFile,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 8000,
    explorer: Annotated[
        bool | None,
        typer.Option(help="Offer the report, profiles and SPARQL. [default: to this machine]"),
    ] = None,
    metrics: Annotated[
        bool, typer.Option("--metrics", help="Offer /metrics even without the explorer.")
    ] = False,
    allow_origins: Annotated[
        list[str] | None,
        typer.Option("--allow-origin", metavar="URL", help="A site whose pages may ask."),
    ] = None,
    allow_hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="A name that the server is reached by."),
    ] = None,
    method: Method = DEFAULT_METHOD,
    never: Never = None,
    text: Titles = None,
    query_seconds: Annotated[float, typer.Option(help="Stop a SPARQL query after this.")] = 10,
    quality: Quality = True,
    workers: Annotated[
        int, typer.Option(help="Answer in this many processes, which share the model. Linux only.")
    ] = 1,
) -> None:
    """Serve recommendations, the widget and the explorer. A replaced MODEL is reloaded."""
    given = {name: value for name, value in locals().items() if value is not None}
    from semwum.web import server

    server.serve(**given)


@app.command()
def widget(
    model: ModelFile,
    output: Annotated[str, output_option("A folder of the site.", "FOLDER")],
    top: Annotated[int, typer.Option(help="How many links to keep for each page.")] = 10,
    goal: Goal = "next",
    method: Method = DEFAULT_METHOD,
    never: Never = None,
    only: Only = None,
    text: Titles = None,
    max_pages: Annotated[
        int | None, typer.Option(help="Only the most viewed pages get lists of their own.")
    ] = None,
) -> None:
    """Write the widget and each page's recommendations as files, for a static site."""
    from semwum.web import INDEX, SCRIPT, write_widget

    options: dict[str, Any] = {"top": top, "goal": goal, "method": method, "max_pages": max_pages}
    write_widget(
        semwum.load(model), output, never=never or (), only=only or (), text=text, **options
    )
    notes.info("Wrote the widget in %s. Publish the whole folder, and on each page add:", output)
    notes.info('<script src="/PATH/TO/%s" data-json="%s" async></script>', SCRIPT, INDEX)


def _model(inputs: list[str], mining: dict[str, Any], reading: LogSettings) -> "Model":
    from semwum.model import is_model

    if not any(map(is_model, inputs)):
        return semwum.mine(inputs, reading=reading, blend=False, **mining)
    usual = mining_options() | {"never": mining["never"]}
    if len(inputs) > 1 or mining != usual or reading != reading_options():
        raise semwum.SemwumError(
            "A model is already mined, so it takes no other input and no option for mining or "
            "reading but --never. Give the model alone, or give the logs."
        )
    return semwum.load(inputs[0]).withholding(mining["never"] or ())
