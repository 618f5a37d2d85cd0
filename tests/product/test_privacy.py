"""No command, route or analysis gives away what is private in a log.

Commands and routes are found by walking the applications, and their arguments are made from their
declarations. One that cannot be run fails: teach `values` about its new kind of argument.
"""

import gzip
import html
import json
import re
import shutil
import time
from enum import Enum
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from inspect import signature
from itertools import product
from pathlib import Path
from threading import Thread
from typing import Annotated
from urllib.parse import quote

import pytest
import typer
from fastapi.testclient import TestClient

import semwum
from log_lines import save
from planted_site import (
    NEVER,
    PRIVATE,
    PUBLIC,
    SECRETS,
    TOPICS,
    found_in,
    marker,
    shop_log,
    spelled,
    unpacked,
)
from semwum.analysis import ANALYSES
from semwum.recommend import METHOD_NAMES
from semwum.web.server import ServerSettings, create_app, runner
from semwum_cli.main import app
from semwum_cli.reading_options import reading_options

pytestmark = pytest.mark.usefixtures("training_once")

# The owner's views of the raw log, which exist to show it.
RAW_VIEWS = {("sessions", option) for option in ("output", "samples", "explain", "withheld")}
ENDINGS = {"FOLDER": [""], "MODEL": [".semwum"]}  # else those that its help names, or else these:
USUAL_ENDINGS = [".csv", ".parquet", ".ttl", ".html", ".svg"]
QUICKER = {"evaluate": ["--cases", "5"]}  # which changes only the figures that are printed
GLOB = f"{spelled(NEVER)}*"
PRIVATE_URLS = [quote(spelled(url), "/?=@") for urls in PRIVATE.values() for url in urls]
WITHHELD = {marker(NEVER)}


def commands(command=None, path=()):
    """Each command that does something, by its words."""
    command = command or typer.main.get_command(app)
    if not hasattr(command, "commands"):
        return {" ".join(path): command}
    inner = (commands(one, (*path, name)) for name, one in command.commands.items())
    return {name: one for found in inner for name, one in found.items()}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The log of two days, models of the first with and without `never`, and the public pages."""
    folder = tmp_path_factory.mktemp("planted")
    log = save(folder / "access.log", shop_log(0))
    semwum.mine(log).save(folder / "plain.semwum")
    semwum.mine(log, never=[GLOB]).save(folder / "never.semwum")
    save(log, shop_log(0) + shop_log(1))
    rows = [f"{page},{topic}\n" for topic, pages in TOPICS.items() for page in pages]
    (folder / "concepts.csv").write_text("".join(["page,concept\n", *rows]))
    (folder / "labels.csv").write_text("".join(["page,label\n", *rows]))
    (folder / "text.csv").write_text("".join(["page,text\n", *rows]))
    (folder / "public").mkdir()
    (folder / "public/index.html").write_text("<title>Shop</title><p>Boots, tents and stoves.")
    return folder


@pytest.fixture(scope="module")
def values(site):
    """What to give a parameter, by its name or else its metavar: one list for each run."""
    handler = partial(SimpleHTTPRequestHandler, directory=site / "public")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        log, model = [site / "access.log"], ["site.semwum"]
        yield {
            **dict.fromkeys(["INPUT", "CLICKS", "clicks", "test"], (log,)),
            **dict.fromkeys(["MODEL", "MODEL-OR-RDF"], (model,)),
            **dict.fromkeys(["SOURCE", "hierarchy"], ([site / "concepts.csv"],)),
            "MODEL-OR-INPUT": (log, model),
            "PAGE": (PUBLIC[:1], PUBLIC[1:3]),
            "PAGE PAGE": (PUBLIC[1:3],),
            "PAGE-OR-QUERY": (PUBLIC[1:2], ["boots"]),
            "STEP": (["/boots/**"],),
            "by": [[facet] for facet in semwum.traffic.FACETS],
            "GROUP": (["profile=1"], ["profile=2"]),
            "words": (["boots"],),
            "query": (["SELECT * { ?s ?p ?o }"],),
            "text": ([site / "text.csv"],),
            "labels": ([site / "labels.csv"],),
            "url": ([f"http://127.0.0.1:{server.server_port}/"],),
        }
        server.shutdown()


def kind_of(parameter):
    return (parameter.metavar or "").strip("[].")


def is_option(parameter):
    return parameter.opts[0].startswith("-")


def is_output(parameter, values):
    """Any file that is not a known input is taken for an output."""
    is_file = re.fullmatch(r"FILE|FOLDER|MODEL|F\.\w+", kind_of(parameter))
    return is_option(parameter) and is_file and parameter.name not in values


def choices(parameter, values):
    """The arguments to try for a parameter. There are none for a number or a name."""
    declared, flag = parameter.type_descriptor.annotation, parameter.opts[:1] * is_option(parameter)
    if is_output(parameter, values):
        named = re.findall(
            r"(?<![\w`])\.[a-z]+\b|(?<=F)\.\w+", f"{parameter.metavar} {parameter.help}"
        )
        endings = ENDINGS.get(kind_of(parameter)) or named or USUAL_ENDINGS
        found = [[f"written{ending}"] for ending in endings]
    elif getattr(parameter, "is_flag", False):
        return [[name] for name in parameter.secondary_opts or parameter.opts[:1]]
    elif isinstance(declared, type) and issubclass(declared, Enum):
        found = [[member.value] for member in declared]
    elif "|" in kind_of(parameter):
        found = [[name] for name in kind_of(parameter).split("|")]
    elif is_option(parameter) and kind_of(parameter) != "INPUT":
        found = values.get(parameter.name, [])
    else:
        found = values.get(parameter.name) or values.get(kind_of(parameter), [])
    return [[*flag, *arguments] for arguments in found]


def runs(name, command, values):
    """Arguments for every input, and then for each further option, with the option's name."""
    needed, optional = [], {}
    shared = () if name == "mine" else signature(reading_options).parameters  # tried once, there
    for parameter in command.params:
        tried = choices(parameter, values)
        reads_log = kind_of(parameter) == "INPUT" or parameter.name == "clicks"
        if parameter.required or reads_log or not is_option(parameter):
            assert tried, f"Nothing is known to give to {parameter.name} of `{name}`."
            needed.append(tried)
        elif (name, parameter.name) not in RAW_VIEWS and parameter.name not in shared:
            optional[parameter.name] = tried
    return [[word for part in parts for word in part] for parts in product(*needed)], optional


def routes(router):
    """Each path and method of an application."""
    for route in router.routes:
        if included := getattr(route, "original_router", None):
            yield from routes(included)
        else:
            yield from ((route.path, method) for method in route.methods - {"HEAD"})


def responses(application):
    """The text of every route's answers, for public and private pages and by every method."""
    given = {
        "page": [[], PUBLIC[1:2], *([url] for url in (*PRIVATE_URLS, spelled(NEVER)))],
        "method": METHOD_NAMES,
        "query": ["SELECT * { ?s ?p ?o }"],
        "top": [100],
    }
    described = application.openapi()["paths"]
    with TestClient(application, "http://localhost") as client:
        for path, method in sorted(set(routes(application))):
            operations = described.get(path, {})
            names = {p["name"] for one in operations.values() for p in one.get("parameters", [])}
            known = {name: given[name] for name in names & given.keys()}
            for turn in range(max(map(len, known.values()), default=1)):
                fields = {name: options[turn % len(options)] for name, options in known.items()}
                if "requestBody" in operations.get(method.lower(), {}):
                    sent = {"json": {"pages": fields.pop("page"), **fields}}
                else:
                    sent = {"params" if method == "GET" else "data": fields}
                while (answer := client.request(method, path, **sent)).status_code == 202:
                    time.sleep(0.1)
                assert answer.status_code == 200, f"Cannot ask {method} {path}: {answer.text}"
                yield f"{answer.headers} {answer.text}"


@pytest.fixture
def leaks(cli, site, values, tmp_path, monkeypatch):
    """Run a command in every way that it declares. Gives what each output gave away."""
    monkeypatch.setattr(runner, "run", lambda application, _: print(*responses(application)))
    monkeypatch.chdir(tmp_path)

    def run(name, arguments, model, found):
        """Whether the command succeeded, and wrote something if it was asked to."""
        shutil.copy(site / model, "site.semwum")
        outcome = cli(*name.split(), *QUICKER.get(name, ()), *arguments)
        withholds = GLOB in arguments or (model == "never.semwum" and "site.semwum" in arguments)
        files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        if files[Path("site.semwum")] == (site / model).read_bytes():
            del files[Path("site.semwum")]
        outputs = {"stdout": outcome.out, "stderr": outcome.err}
        outputs |= {str(path): f"{path} {unpacked(data)}" for path, data in files.items()}
        label = " ".join(Path(str(word)).name for word in arguments)
        for where, text in outputs.items():
            withheld = WITHHELD if withholds and not where.endswith(".semwum") else set()
            if secrets := found_in(text, SECRETS | withheld):
                found[f"{label} > {where}"] = secrets
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        asked_to_write = any(str(word).startswith("written") for word in arguments)
        return outcome.status == 0 and bool(files or not asked_to_write), outcome.err

    def leaks_of(name):
        command, found = commands()[name], {}
        bases, optional = runs(name, command, values)
        takes_never = any(parameter.name == "never" for parameter in command.params)
        worked, errors = [], []
        for base in bases:
            never = ["--never", GLOB] * (takes_never and "site.semwum" not in base)
            succeeded, error = run(name, [*base, *never], "never.semwum", found)
            worked += [[*base, *never]] * succeeded
            errors.append(error)
            if takes_never and not never:
                run(name, [*base, "--never", GLOB], "plain.semwum", found)
        assert worked, f"Cannot run `{name}`: {errors}"
        with_text = worked[0] + [word for more in optional.get("text", []) for word in more]
        for parameter in (one for one in command.params if one.name in optional):
            writes = is_output(parameter, values)
            base = with_text if writes else worked[0]
            tried = [
                run(name, base + more, "never.semwum", found) for more in optional[parameter.name]
            ]
            assert not writes or any(dict(tried)), f"`{name}` wrote no {parameter.name}: {tried}"
        return found

    return leaks_of


@pytest.mark.parametrize("name", commands())
def test_no_command_or_route_gives_anything_away(leaks, name):
    assert leaks(name) == {}


@pytest.mark.parametrize("name", ANALYSES)
def test_no_analysis_gives_anything_away(site, name):
    function = ANALYSES[name]
    given = {"steps": "/boots/**", "page": PUBLIC[1], "first": "profile=1"}
    given = {key: given[key] for key in given.keys() & signature(function).parameters}
    frame = function(semwum.load(site / "never.semwum"), **given)
    assert found_in(frame.write_ndjson(), SECRETS | WITHHELD) == set()


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_private_page_is_answered_as_a_made_up_one_beside_it(site, method):
    settings = ServerSettings(never=[GLOB], explorer=False)
    client = TestClient(create_app(site / "plain.semwum", settings), "http://localhost")
    marked = [*(url for urls in PRIVATE.values() for url in urls), NEVER]
    for url, before, goal in product(marked, ([], PUBLIC[6:7]), ("next", "related")):
        real, made_up = (
            client.get(
                "/recommend", params={"page": [*before, page], "method": method, "goal": goal}
            )
            for page in (spelled(url), spelled(url.replace("}", "0}")))
        )
        assert real.status_code == 200
        assert real.text == made_up.text, url


# The controls: the search finds what is there, and new outputs are searched.


def test_what_is_public_is_still_shown(site):
    assert found_in(unpacked((site / "never.semwum").read_bytes()), PUBLIC) == set(PUBLIC)
    offered = {one.page for one in semwum.load(site / "plain.semwum").recommend([], top=100)}
    assert offered >= {*PUBLIC, spelled(NEVER)}


@pytest.mark.parametrize("ending", [".csv", ".parquet"])
def test_the_owners_view_of_the_log_has_the_private_pages(cli, site, tmp_path, ending):
    assert cli("sessions", site / "access.log", "-o", path := tmp_path / f"all{ending}").status == 0
    planted = {marker(url) for who in ("one phone", "one visitor") for url in PRIVATE[who]}
    assert found_in(unpacked(path.read_bytes()), SECRETS) >= planted


@pytest.mark.parametrize(
    "spell", [str.upper, quote, json.dumps, lambda text: html.escape(text).replace("ü", "&uuml;")]
)
def test_an_escaped_secret_is_found(spell):
    assert found_in(spell("/boots/zenbrük"), SECRETS) == {"zenbrük"}


def test_a_new_command_that_leaks_is_caught(leaks, monkeypatch):
    monkeypatch.setattr(app, "registered_commands", [])

    @app.command()
    def backup(
        log: Annotated[Path, typer.Argument(metavar="INPUT")],
        to: Annotated[Path | None, typer.Option(metavar="FILE", help="Ends in .gz.")] = None,
    ):
        if to:
            to.write_bytes(gzip.compress(log.read_bytes()))

    @app.command()
    def puzzle(riddle: Annotated[str, typer.Argument(metavar="RIDDLE")]):
        pass

    assert leaks("backup") == {"access.log --to written.gz > written.gz": SECRETS}
    with pytest.raises(AssertionError, match="Nothing is known to give to riddle"):
        leaks("puzzle")


def test_a_new_route_that_leaks_is_caught(site):
    application = create_app(site / "never.semwum", ServerSettings(explorer=False))
    application.get("/latest")(lambda: PRIVATE_URLS[2])
    assert found_in(" ".join(responses(application)), SECRETS) == {"zenbrük"}
