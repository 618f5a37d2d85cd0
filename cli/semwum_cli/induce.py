"""`semwum induce`."""

from typing import Annotated, Any

import typer

from semwum.logs import LogSettings
from semwum_cli.click_options import (
    CLICKS_HELP,
    Embedder,
    Language,
    Text,
    Weight,
    click_options,
)
from semwum_cli.options import AsJson, file_option, output_option, with_options
from semwum_cli.output import print_json, print_table, print_text, refuse_to_replace
from semwum_cli.reading_options import reading_options

app = typer.Typer()

_SHOWN = 60


@app.command()
@with_options(choice=click_options, reading=reading_options)
def induce(
    choice: dict[str, Any],
    reading: LogSettings,
    output: Annotated[str | None, output_option("Write the hierarchy as SKOS.")] = None,
    text: Text = None,
    clicks: Annotated[list[str] | None, file_option(CLICKS_HELP)] = None,
    log: Annotated[
        list[str] | None,
        typer.Option(metavar="INPUT", help="Access logs, event tables or a model."),
    ] = None,
    weight: Weight = None,
    leaf_size: Annotated[
        int | None, typer.Option(help="Divide concepts with more pages. [default: from the data]")
    ] = None,
    levels: Annotated[int, typer.Option(help="The most levels below the root.")] = 5,
    concepts_per_page: Annotated[int, typer.Option(help="The most concepts of one page.")] = 3,
    language: Language = "english",
    embedder: Embedder = None,
    as_json: AsJson = False,
) -> None:
    """Draft a concept hierarchy from whichever of text, clicks and sessions you have."""
    import semwum.clicks
    from semwum.hierarchy import largest_concepts, list_concepts
    from semwum.model import is_model, load

    refuse_to_replace(output, [text, *(clicks or []), *(log or [])])
    draft = semwum.clicks.induce(
        text,
        semwum.clicks.read_clicks(clicks, reading=reading, **choice) if clicks else None,
        load(log[0]).sessions if log and len(log) == 1 and is_model(log[0]) else log or None,
        weight=weight,
        leaf_size=leaf_size,
        levels=levels,
        concepts_per_page=concepts_per_page,
        language=language,
        embedder=embedder,
        reading=reading,
    )
    if output:
        draft.save(output)
    hierarchy = draft.hierarchy
    if as_json:
        print_json({"weight": draft.weight, "concepts": list_concepts(hierarchy)})
        return
    shown = largest_concepts(hierarchy, _SHOWN)
    print_table(["concept", "pages"], [("  " * (c.level - 1) + c.label, c.count) for c in shown])
    print_text(
        f"\n{len(hierarchy):,} concepts on {hierarchy.levels.max()} levels"
        + f" (the largest {_SHOWN} are shown)" * (len(hierarchy) > _SHOWN)
        + f", over {len(hierarchy.pages):,} pages. "
        f"{(hierarchy.claims.sum(axis=1) > 1).sum():,} pages have several concepts."
    )
