from pathlib import Path

import polars as pl
import pytest

import semwum
from semwum_examples import RESET_TOKENS


@pytest.fixture(scope="module")
def model_file(example_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "site.semwum"
    example_model.save(path)
    return path


def events(paths, **columns):
    rows = [(session, page) for session, path in enumerate(paths) for page in path]
    return pl.DataFrame(rows, ["session", "page"], orient="row").with_columns(**columns)


def test_the_three_commands_print_their_json(cli, tmp_path):
    events([["/ale", "/bun", "/c"], ["/yam", "/y", "/z"]] * 20).write_csv(
        table := tmp_path / "e.csv"
    )
    model = tmp_path / "m.semwum"
    assert cli("mine", table, "-o", model, "--never", "/c", "--json").json == {
        "sessions": 40,
        "pages": 6,
        "profiles": 2,
    }
    profiles = cli("profiles", model, "--json").json
    assert [profile["share"] for profile in profiles] == pytest.approx([0.5, 0.5])
    assert {profile["pages"][0]["page"] in "/ale/bun" for profile in profiles} == {True, False}
    found = cli("recommend", model, "/ale", "--seconds", "12", "--json").json
    assert found[0]["page"] == "/bun"
    assert found[0].keys() == {"page", "title", "score", "reason", "evidence"}
    assert {one["page"] for one in found} == {"/bun", "/yam", "/y", "/z"}


def test_the_default_page_similarity_follows_the_hierarchy(example_model):
    assert example_model.settings.page_sim == "sesm"
    assert semwum.mine(events([["/a", "/b"]] * 3), blend=False).settings.page_sim == "url"


def test_mining_twice_gives_the_same_file(example_site, model_file, tmp_path):
    again = semwum.mine(example_site / "access.log", hierarchy=example_site / "site.ttl")
    again.save(tmp_path / "again.semwum")
    assert (tmp_path / "again.semwum").read_bytes() == model_file.read_bytes()


def test_the_file_names_no_visitor_and_no_private_page(example_site, tmp_path):
    log, reading = example_site / "access.log", semwum.LogSettings(exclude_addresses="192.0.2.77")
    model = semwum.mine(log, reading=reading, blend=False)
    model.save(tmp_path / "m")
    stored, lines = (tmp_path / "m").read_bytes(), log.read_text()
    assert b"/courses/cs101/" in stored and all(token in lines for token in RESET_TOKENS)
    addresses = {line.split()[0] for line in lines.splitlines()[:300]}
    for secret in [*RESET_TOKENS, *addresses, "192.0.2.77", "Mozilla"]:
        assert secret.encode() not in stored
    assert model.sessions.visitors.itemsize == 1


def test_pages_may_be_numbers_and_a_dwell_unknown():
    model = semwum.mine(events([[1, 2, 3], [7, 8, 9]] * 5))
    assert model.recommend([1, 2], top=1, seconds=[None, 5])[0].page == "3"


def test_an_open_file_is_not_taken_for_a_list_of_paths(example_site):
    refusal = pytest.raises(semwum.SemwumError, match="Give a path or a data frame")
    with (example_site / "access.log").open() as log, refusal:
        semwum.mine(log)


def test_one_visitor_in_many_sessions_does_not_make_a_page_public():
    paths = [["/home", "/mine"]] * 9 + [["/home", "/ours"]] * 3
    model = semwum.mine(events(paths, visitor=pl.col("session").clip(8)))
    assert [r.page for r in model.recommend(["/home"])] == ["/ours"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "access.log"),
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "access.log"),
        (b'192.0.2.1 - - [01/Jan/2025:00:00:00 +0000] "GET /a.css HTTP/1.1" 200 5\n', "1 asset"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_earlier_model(cli, tmp_path, content, cause):
    log, model = tmp_path / "access.log", tmp_path / "m.semwum"
    model.write_text("earlier")
    if content is not None:
        log.write_bytes(content)
    outcome = cli("mine", log, "-o", model)
    assert outcome.status == 1 and cause in outcome.err
    assert model.read_text() == "earlier"


def test_the_model_never_replaces_its_input(cli, tmp_path):
    events([["/a", "/b"]] * 3).write_csv(table := tmp_path / "e.csv")
    assert "also an input" in cli("mine", table, "-o", table).err
    assert table.read_text().startswith("session,page")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--goal", "best"], "next or related"),
        (["--method", "magic"], "Choose one of blend"),
        (["--top", "0"], "1 or more"),
        (["--seconds", "soon"], "numbers between commas"),
        (["--seconds", "1,2"], "2 dwell times for 1 page"),
        (["--seconds", "-4"], "zero or more"),
        (["--k", "5"], "neighbours"),
        (["/more"] * 10_000, "at most 10,000"),
    ],
)
def test_a_bad_request_is_explained(cli, model_file, arguments, cause):
    outcome = cli("recommend", model_file, "/courses/", *arguments)
    assert outcome.status == 1 and cause in outcome.err


def test_mine_names_the_audiences(cli, tmp_path):
    table = Path(__file__).with_name("formats") / "events.csv"
    shown = cli("mine", table, "-o", tmp_path / "m.semwum").out
    assert shown.splitlines()[-1].split() == ["2", "Bikes", "50.0%"]


def test_a_url_cannot_steer_the_terminal(cli, tmp_path):
    semwum.mine(events([["/a", "/b\x1b[2J"]] * 3)).save(tmp_path / "m")
    shown = cli("recommend", tmp_path / "m", "/a").out
    assert "/b" in shown and "\x1b" not in shown


def test_the_seed_decides_the_random_choices():
    table = events([["/a", "/b", "/c"], ["/a", "/c"], ["/b", "/a", "/d"]] * 9)
    first, again, other = (semwum.mine(table, seed=seed).recommend(["/a"]) for seed in (1, 1, 2))
    assert first == again != other
