"""Recommending from a model: `recommend`."""

from typing import Annotated

import typer

import semwum
from semwum.recommend import DEFAULT_METHOD
from semwum_cli.method_options import METHOD_LIST, named_values
from semwum_cli.options import AsJson, Goal, ModelFile, Never, Only
from semwum_cli.output import print_json, print_table

app = typer.Typer()


@app.command()
def recommend(
    model: ModelFile,
    pages: Annotated[
        list[str] | None, typer.Argument(metavar="PAGE...", help="The pages viewed, in order.")
    ] = None,
    seconds: Annotated[
        str | None, typer.Option(metavar="12,40", help="How long each page was viewed.")
    ] = None,
    top: Annotated[int, typer.Option(help="How many pages to recommend.")] = 10,
    goal: Goal = "next",
    method: Annotated[str, typer.Option(metavar="NAME", help=f"{METHOD_LIST}.")] = DEFAULT_METHOD,
    never: Never = None,
    only: Only = None,
    revisits: Annotated[
        bool, typer.Option("--revisits", help="Let the pages viewed be recommended too.")
    ] = False,
    nearest_profiles: Annotated[
        int | None, typer.Option("--np", help="model, hybrid: the nearest profiles to use.")
    ] = None,
    neighbours: Annotated[
        int | None, typer.Option("--k", help="hybrid: the neighbour sessions to use.")
    ] = None,
    band: Annotated[
        float | None, typer.Option("--dsr", help="hybrid: the width of a dissimilarity band.")
    ] = None,
    overlap: Annotated[
        bool | None, typer.Option(help="model, hybrid: count overlap in choosing a profile.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Any option of the method.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Recommend pages to a visitor who viewed these."""
    options = {name: one[0] if len(one) == 1 else one for name, one in named_values(option).items()}
    found = semwum.load(model).recommend(
        pages or [],
        top,
        goal,  # type: ignore[arg-type]
        method,
        _dwells(seconds),
        never or (),
        only=only or (),
        revisits=revisits,
        nearest_profiles=nearest_profiles,
        neighbours=neighbours,
        band=band,
        overlap=overlap,
        options=options,
    )
    if as_json:
        print_json(found)
    else:
        print_table(
            ["page", "title", "score", "reason"],
            [(r.page, r.title, r.score, r.reason) for r in found],
        )


def _dwells(text: str | None) -> list[float]:
    try:
        return [float(part.strip() or "nan") for part in text.split(",")] if text else []
    except ValueError:
        raise semwum.SemwumError(
            f"--seconds takes numbers between commas, such as 12,40, and not {text!r}."
        ) from None
