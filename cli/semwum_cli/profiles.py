"""Showing a model's audiences: `profiles`."""

from dataclasses import asdict
from typing import Annotated

import typer

import semwum
from semwum_cli.options import AsJson, ModelFile
from semwum_cli.output import print_json, print_table, print_text

app = typer.Typer()

_TITLE_WIDTH = 120


@app.command()
def profiles(
    model: ModelFile,
    top: Annotated[int, typer.Option(min=1, help="Pages to list for each profile.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Show who visits, and for what."""
    from semwum.profiles import DisplayNames

    mined = semwum.load(model)
    if as_json:
        described, names = (
            list(map(asdict, mined.profiles)),
            DisplayNames(mined.hierarchy, _TITLE_WIDTH),
        )
        for page in (page for profile in described for page in profile["pages"]):
            page["title"] = (
                names.of_page(mined.hierarchy.pages.find([page["page"]])[0]) or page["page"]
            )
        print_json(described)
        return
    for profile in mined.profiles:
        print_text(f"Profile {profile.id}: {profile.label} ({profile.share:.1%} of sessions)")
        if profile.concepts:
            print_text("Concepts: " + ", ".join(concept.label for concept in profile.concepts[:3]))
        rows = [(p.page, f"{p.weight:6.1%}", f"{p.lift:6.1f}x") for p in profile.pages[:top]]
        print_table(["page", "weight", "   lift"], rows)
        print_text()
