"""A first look: `demo`."""

import shlex
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

import semwum
from semwum.io.files import replacing
from semwum_cli.options import AsJson, output_option
from semwum_cli.output import print_json, print_table, print_text

if TYPE_CHECKING:
    from semwum import Model

app = typer.Typer()

VISIT = ["/courses/cs480/", "/courses/cs480/neural-networks.html"]
TOP = 5
NEXT_STEPS = """\
semwum profiles site.semwum
semwum recommend site.semwum /admissions/ /admissions/fees.html
semwum evaluate access.log --hierarchy site.ttl
semwum report site.semwum -o report.html

On your own log, which needs no hierarchy:
semwum mine /var/log/nginx/access.log -o mine.semwum"""


@app.command()
def demo(
    output: Annotated[
        Path | None,
        output_option("Keep the site's files and model.", "FOLDER"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Do the whole job on a synthetic example site."""
    from semwum_examples import write_site

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_site(folder)
        model = semwum.mine(folder / "access.log", hierarchy=folder / "site.ttl")
        if output:
            model.save(folder / "site.semwum")
            _keep(folder, output)
    if as_json:
        print_json({"profiles": model.profiles, "recommendations": model.recommend(VISIT, TOP)})
        return
    print_text(
        "The example is the site of a made-up university department. All of it is synthetic."
    )
    _show_reading(model)
    _show_audiences(model)
    _show_recommendations(model)
    print_text("\n4. What to try next\n")
    start = f"cd {shlex.quote(str(output))}" if output else "semwum demo -o example && cd example"
    print_text(f"{start}\n{NEXT_STEPS}")


def _keep(made: Path, folder: Path) -> None:
    """Copy the files into a folder, unless one would replace something else."""
    contents = {folder / file.name: file.read_bytes() for file in sorted(made.iterdir())}
    try:
        for path, content in contents.items():
            if path.exists() and path.read_bytes() != content:
                raise semwum.SemwumError(f"The demo would replace {path}. Give -o a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise semwum.SemwumError(
            f"Cannot use {error.filename}: {error.strerror}. Give -o a new folder."
        ) from error
    for path, content in contents.items():
        with replacing(path) as file:
            file.write(content)


def _show_reading(model: "Model") -> None:
    audit, hierarchy = model.audit, model.hierarchy
    assert audit is not None
    reasons = ", ".join(f"{lines:,} {reason}" for reason, lines in audit.dropped_kinds() if lines)
    print_text("\n1. What went in\n")
    print_text(
        f"access.log  {audit.lines:,} lines, of which {audit.kept:,} are people's page views, "
        f"in {len(model.sessions):,} sessions\n"
        f"            dropped: {reasons}\n"
        f"site.ttl    {hierarchy.pages.listed.sum()} pages under {(~hierarchy.from_urls).sum()} "
        "concepts, which cut across the site's folders"
    )


def _show_audiences(model: "Model") -> None:
    print_text("\n2. Who visits, and for what\n")
    print_table(
        ["audience", "sessions", "the pages that set it apart"],
        [
            (profile.label, f"{profile.share:8.0%}", "  ".join(p.page for p in profile.pages[:2]))
            for profile in sorted(model.profiles, key=lambda profile: -profile.share)
        ],
    )


def _show_recommendations(model: "Model") -> None:
    print_text(f"\n3. What to offer someone who viewed {', then '.join(VISIT)}\n")
    print_table(["page", "reason"], [(r.page, r.reason) for r in model.recommend(VISIT, TOP)])
