"""Showing a model's audiences: `profiles`."""

from typing import Annotated

import typer

import semwum
from semwum_cli.options import AsJson, ModelFile
from semwum_cli.output import print_json, print_table, print_text

app = typer.Typer()


@app.command()
def profiles(
    model: ModelFile,
    top: Annotated[int, typer.Option(min=1, help="Pages to list for each profile.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Show who visits, and for what."""
    from semwum.model import titled_profiles

    mined = semwum.load(model)
    if as_json:
        print_json(titled_profiles(mined.profiles, mined.titles))
        return
    for profile in mined.profiles:
        print_text(f"Profile {profile.id}: {profile.label} ({profile.share:.1%} of sessions)")
        if profile.description:
            print_text(profile.description)
        if profile.concepts:
            print_text("Concepts: " + ", ".join(concept.label for concept in profile.concepts[:3]))
        titled = zip(
            profile.pages[:top], mined.titles([p.page for p in profile.pages[:top]]), strict=True
        )
        rows = [(p.page, title, f"{p.weight:6.1%}", f"{p.lift:6.1f}x") for p, title in titled]
        print_table(["page", "title", "weight", "   lift"], rows)
        print_text()
