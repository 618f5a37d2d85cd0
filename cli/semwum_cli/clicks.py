"""`semwum clicks cluster`, `similar`, `search` and `crawl`."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Annotated, Any

import typer

from semwum.io.pictures import picture_format
from semwum.logs import LogSettings
from semwum.runtime.progress import notes
from semwum_cli.click_options import (
    CLICKS_HELP,
    Balance,
    Clicks,
    Embedder,
    Language,
    Text,
    Top,
    Weight,
    click_options,
)
from semwum_cli.options import AsJson, file_option, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace
from semwum_cli.reading_options import reading_options

if TYPE_CHECKING:
    from semwum.clicks import ClickClustering, ClickIndex, SearchResult

app = typer.Typer()
group = typer.Typer(help="Cluster and search pages and queries by clicks.", no_args_is_help=True)
app.add_typer(group, name="clicks")


@group.command()
@with_options(choice=click_options, reading=reading_options)
def cluster(
    clicks: Annotated[list[str], typer.Argument(metavar="CLICKS...", help=CLICKS_HELP)],
    choice: dict[str, Any],
    reading: LogSettings,
    text: Text = None,
    of: Annotated[str, typer.Option(metavar="pages|queries", help="What to cluster.")] = "pages",
    clusters: Annotated[
        int | None, typer.Option(metavar="K", help="How many. [default: from the data]")
    ] = None,
    labels: Annotated[
        str | None, file_option("A table of page or query, and label, to score by.")
    ] = None,
    output: Annotated[str | None, output_option("Write each item's cluster.")] = None,
    features: Annotated[
        str, typer.Option(help="default, or the paper's R0, R1, R2, L, C0, C1 or C2.")
    ] = "default",
    weight: Weight = None,
    language: Language = "english",
    embedder: Embedder = None,
    seed: Annotated[int, typer.Option(help="Seeds the clustering that is shown.")] = 0,
    seeds: Annotated[int, typer.Option(help="How many seeds --labels scores.")] = 10,
    plot: Annotated[str | None, file_option("Draw the 2-D projection: .png, .svg or .pdf.")] = None,
    plot_sweep: Annotated[str | None, file_option("Draw the sweep of the click weight.")] = None,
    report: Annotated[str | None, file_option("Write an HTML report.")] = None,
    as_json: AsJson = False,
) -> None:
    """Cluster pages or queries by clicks and text, and name the clusters."""
    import semwum.clicks
    from semwum.tables import table_format

    table_format(output or "")
    refuse_to_replace([output, plot, plot_sweep, report], [*clicks, text, labels])
    for path in filter(None, (plot, plot_sweep)):
        picture_format(path)
    result = semwum.clicks.cluster(
        semwum.clicks.read_clicks(clicks, reading=reading, **choice),
        text,
        of=of,
        clusters=clusters,
        features=features,
        weight=weight,
        language=language,
        embedder=embedder,
        labels=labels,
        seed=seed,
        seeds=seeds,
    )
    if plot_sweep:
        semwum.clicks.plot_sweep(result, plot_sweep)
    if plot:
        semwum.clicks.plot_projection(result, plot)
    if report:
        from semwum.web.report import write_cluster_report

        write_cluster_report(result, report)
    if output:
        result.save(output)
    if as_json:
        shown = ("of", "features", "weight", "clusters", "sweep", "evaluation")
        print_json({field: getattr(result, field) for field in shown})
    else:
        _print_clusters(result)


@group.command()
@with_options(choice=click_options, reading=reading_options)
def similar(
    clicks: Clicks,
    item: Annotated[str, typer.Argument(metavar="PAGE-OR-QUERY", help="A URL, or a query.")],
    choice: dict[str, Any],
    reading: LogSettings,
    text: Text = None,
    of: Annotated[
        str | None, typer.Option(metavar="pages|queries", help="Which it is, if that is unclear.")
    ] = None,
    top: Top = 10,
    weight: Balance = 0.5,
    language: Language = "english",
    as_json: AsJson = False,
) -> None:
    """List the pages most like a page, or queries to try besides a query."""
    from semwum.clicks import SINGULAR, side_named

    index = _index(clicks, text, language, choice, reading)
    side = index.side_of(item) if of is None else side_named(of)
    _print_matches(SINGULAR[side], index.similar(item, of=side, top=top, weight=weight), as_json)


@group.command()
@with_options(choice=click_options, reading=reading_options)
def search(
    clicks: Clicks,
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="What to search for.")],
    choice: dict[str, Any],
    reading: LogSettings,
    text: Text = None,
    top: Top = 10,
    weight: Balance = 0.5,
    language: Language = "english",
    as_json: AsJson = False,
) -> None:
    """Find pages by what people clicked after similar queries, and by their text."""
    index = _index(clicks, text, language, choice, reading)
    _print_matches("page", index.search(" ".join(words), top=top, weight=weight), as_json)


@group.command()
def crawl(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where to start.")],
    output: Annotated[str, output_option("The table of page and text, for --text.")],
    max_pages: Annotated[int, typer.Option(help="The most pages to request.")] = 500,
    delay: Annotated[float, typer.Option(help="Seconds between requests, at least.")] = 0.5,
) -> None:
    """Fetch the text of a site's pages, obeying its robots.txt and staying on its host."""
    from semwum import content
    from semwum.tables import table_format

    table_format(output)
    texts = content.crawl(url, max_pages=max_pages, delay=delay)
    content.write_texts(texts, output)
    notes.info("Wrote the text of %d pages to %s.", len(texts), output)


def _index(
    clicks: str, text: str | None, language: str, choice: dict[str, Any], reading: LogSettings
) -> "ClickIndex":
    from semwum.clicks import ClickIndex, read_clicks
    from semwum.content import read_texts

    graph = read_clicks(clicks, reading=reading, **choice)
    return ClickIndex(graph, read_texts(text, reading), language=language)


def _print_clusters(result: "ClickClustering") -> None:
    print_text(
        f"{len(result.items):,} {result.of} in {len(result.clusters)} clusters, "
        f"with {result.features} features and a click weight of {result.weight:g}\n"
    )
    print_table(
        ["cluster", "name", result.of, "clicks", "most clicked"],
        [(c.id, c.name, c.size, c.clicks, " | ".join(c.members[:2])) for c in result.clusters],
    )
    if scores := result.evaluation:
        print_text(f"\nScores on {scores.labelled:,} labelled {result.of}\n")
        rows = {
            f"mean of {scores.seeds} seeds": scores.mean,
            "standard deviation": scores.deviation,
            "one cluster": scores.baseline,
        }
        print_table(
            ["", "purity", "mean purity", "precision", "recall", "F-measure", "NMI"],
            [(name, *astuple(row)) for name, row in rows.items()],
        )


def _print_matches(column: str, matches: "list[SearchResult]", as_json: bool) -> None:
    headers, rows = [column, "score", "clicks", "text"], [astuple(match) for match in matches]
    if as_json:
        print_json([dict(zip(headers, row, strict=True)) for row in rows])
    elif rows:
        print_table(headers, rows)
    else:
        notes.info("Nothing matches.")
