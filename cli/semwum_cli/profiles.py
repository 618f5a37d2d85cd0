"""Showing a model's audiences: `profiles`."""

from typing import Annotated

import typer

import semwum
from semwum.io.files import locked
from semwum_cli.options import AsJson, ModelFile
from semwum_cli.output import print_json, print_table, print_text

app = typer.Typer()


@app.command()
def profiles(
    model: ModelFile,
    top: Annotated[int, typer.Option(min=1, help="Pages to list for each profile.")] = 5,
    rename: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID=NAME", help="Rename a profile in the model. NAME is kept through updates."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show who visits, and for what."""
    from semwum.model import titled_profiles

    mined = _renamed(model, rename) if rename else semwum.load(model)
    if as_json:
        print_json(titled_profiles(mined.profiles, mined.titles))
        return
    for profile in mined.profiles:
        figures = f"{profile.share:.1%} of sessions"
        if profile.kind == "found" and profile.stability is not None:
            figures += f", stability {profile.stability:.2f}"
        print_text(f"Profile {profile.id}: {profile.label} ({figures})")
        if profile.description:
            print_text(profile.description)
        if profile.concepts:
            print_text("Concepts: " + ", ".join(concept.label for concept in profile.concepts[:3]))
        titled = zip(
            profile.pages[:top], mined.titles([p.page for p in profile.pages[:top]]), strict=True
        )
        rows = [(p.page, title, f"{p.weight:6.1%}", f"{p.lift:6.1f}x") for p, title in titled]
        if rows:
            print_table(["page", "title", "weight", "   lift"], rows)
        print_text()


def _renamed(path: str, texts: list[str]) -> "semwum.Model":
    if not all("=" in text for text in texts):
        raise semwum.SemwumError("--rename takes a profile and its name, as in 3=Buyers.")
    names: dict[int | str, str] = dict(text.partition("=")[::2] for text in texts)
    with locked(path):
        model = semwum.load(path).renaming(names)
        model.save(path)
    return model
