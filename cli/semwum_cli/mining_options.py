"""The options of every command that mines a model."""

from pathlib import Path
from typing import Annotated, Any

import typer


def mining_options(
    hierarchy: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A concept hierarchy or sitemap. Several merge."),
    ] = None,
    site: Annotated[
        str | None,
        typer.Option(
            "--site",
            metavar="SITE",
            help="The site's own pages: a URL to crawl, a folder of HTML or Markdown, or a table.",
        ),
    ] = None,
    page_sim: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="url, sesm, lin, nasraoui or your own. [default: url; sesm with a hierarchy]",
        ),
    ] = None,
    session_sim: Annotated[
        str, typer.Option(metavar="NAME", help="wss, bss, cosine, jaccard, pearson or ordered.")
    ] = "wss",
    accept: Annotated[
        float | None, typer.Option(help="RFSC's accept ratio. [default: from the data]")
    ] = None,
    reject: Annotated[
        float | None, typer.Option(help="RFSC's reject ratio. [default: from the data]")
    ] = None,
    max_profiles: Annotated[int | None, typer.Option(help="The most profiles to find.")] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Run RFSC on all sessions, however many.")
    ] = False,
    never: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GLOB", help="Never name or recommend these pages, as in '/staff/**'."
        ),
    ] = None,
    audiences: Annotated[
        list[str] | None,
        typer.Option(
            "--audience",
            metavar="NAME=GLOB_OR_CONCEPT",
            help="Define an audience: the sessions that view these pages.",
        ),
    ] = None,
) -> dict[str, Any]:
    """Keyword arguments for `semwum.mine`."""
    from semwum.profiles import RfscSettings

    limit = {} if max_profiles is None else {"max_profiles": max_profiles}
    defined: dict[str, list[str]] = {}
    for text in audiences or ():
        name, _, term = text.partition("=")
        defined.setdefault(name, []).append(term)
    return {
        "hierarchy": hierarchy or None,
        "site": site,
        "page_sim": page_sim,
        "session_sim": session_sim,
        "rfsc": RfscSettings(accept=accept, reject=reject, exact=exact, **limit),
        "never": never or (),
        "audiences": defined or None,
    }


def mining_inputs(inputs: list[str], mining: dict[str, Any]) -> list[str]:
    """The files that mining reads. An output may be put in the site's folder."""
    site = [mining["site"]] if mining["site"] and Path(mining["site"]).is_file() else []
    return [*inputs, *(mining["hierarchy"] or ()), *site]
