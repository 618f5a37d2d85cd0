"""Exporting a model's similarity and membership matrices: `matrix`."""

from enum import StrEnum
from typing import Annotated

import typer

import semwum
from semwum.core.wording import counted
from semwum_cli.options import AsJson, ModelFile, output_option
from semwum_cli.output import print_json, print_text, refuse_to_replace

app = typer.Typer()


class MatrixKind(StrEnum):
    pages = "pages"
    sessions = "sessions"
    membership = "membership"
    profiles = "profiles"


@app.command()
def matrix(
    model: ModelFile,
    kind: Annotated[
        MatrixKind,
        typer.Argument(
            metavar="KIND",
            case_sensitive=False,
            help="pages or sessions, for their similarity; membership, of each session in RFSC's "
            "clusters; or profiles, for each session's probability of each profile.",
        ),
    ],
    output: Annotated[str, output_option("A .csv, .tsv or .npz file.")],
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only the N newest sessions or most viewed pages."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Export a similarity or membership matrix."""
    from semwum.profiles import matrices

    refuse_to_replace(output, [model])
    usage = semwum.load(model).usage
    sessions, similarity, audiences = usage.sessions, usage.session_similarity, usage.audiences
    match kind:
        case MatrixKind.pages:
            result = matrices.page_matrix(usage.hierarchy, usage.page_similarity, limit)
        case MatrixKind.sessions:
            result = matrices.session_matrix(sessions, similarity, limit)
        case MatrixKind.membership:
            result = matrices.membership_matrix(sessions, similarity, audiences, limit)
        case MatrixKind.profiles:
            result = matrices.profile_matrix(sessions, audiences, limit)
    result.write(output)
    if as_json:
        print_json({"rows": len(result.rows), "columns": len(result.columns)})
    else:
        rows, columns = counted(len(result.rows), "row"), counted(len(result.columns), "column")
        print_text(f"Saved {output}: {rows}, {columns}.")
