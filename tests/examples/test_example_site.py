import ipaddress
from collections import Counter
from statistics import mean

import pytest

from planted_site import unpacked
from semwum.model import fit
from semwum.sessions.reading import read_sessions
from semwum_examples import AUDIENCES, FILES, RESET_TOKENS, planted_sessions, site_pages, write_site

pytestmark = pytest.mark.usefixtures("training_once")

DOCUMENTATION = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"]


@pytest.fixture(scope="module")
def url_model(example_site):
    return fit(read_sessions(example_site / "access.log")[0], blend=False)


def test_the_site_is_the_same_on_every_run(example_site, tmp_path):
    planted_sessions.cache_clear()
    write_site(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(FILES)
    assert all((tmp_path / f).read_bytes() == (example_site / f).read_bytes() for f in FILES)


def test_every_address_is_reserved_for_documentation(example_site):
    networks = [ipaddress.ip_network(network) for network in DOCUMENTATION]
    for client in {line.split()[0] for line in (example_site / "access.log").open()}:
        assert any(ipaddress.ip_address(client) in network for network in networks)


def test_reading_the_log_gives_back_the_planted_sessions(example_model):
    sessions = example_model.sessions
    read = Counter(
        tuple(filter(None, (sessions.pages.urls[page] for page in sessions.path(session))))
        for session in range(len(sessions))
    )
    assert read == Counter(tuple(session.paths) for session in planted_sessions())


def test_one_audience_grows():
    sessions = planted_sessions()
    early, late = (Counter(s.audience for s in part) for part in (sessions[:600], sessions[-600:]))
    assert [a.name for a in AUDIENCES if late[a] > 2 * early[a]] == ["machine learners"]


@pytest.mark.parametrize("mined", ["example_model", "url_model"])
@pytest.mark.parametrize("audience", AUDIENCES, ids=lambda audience: audience.name)
def test_each_planted_audience_is_found(audience, mined, request):
    """A profile leads with its pages, and takes in its sessions but not those of the others."""
    model, own = request.getfixturevalue(mined), set(audience.pages)
    found = [len(own & {page.page for page in p.pages[:5]}) >= 4 for p in model.profiles]
    taken = {True: [], False: []}
    for session in planted_sessions():
        if session.audience and len(set(session.paths) & set(session.audience.pages)) >= 2:
            membership = model.audiences.membership(model.sessions.pages.find(session.paths))
            taken[session.audience == audience].append(found[membership.argmax()])
    assert mean(taken[True]) > 0.9
    assert mean(taken[False]) < 0.05


def test_the_audiences_are_named_by_their_concepts(example_model):
    labels = " ".join(profile.label for profile in example_model.profiles).lower()
    assert [a.concept for a in AUDIENCES if a.concept.lower() not in labels] == []


def test_no_audience_is_invented_for_the_history_pages(example_model):
    history = {page.path for page in site_pages().values() if "History" in page.concepts}
    for profile in example_model.profiles:
        assert profile.share < 0.03 or len(history & {p.page for p in profile.pages[:5]}) < 3


def test_the_demo_shows_the_whole_job_and_leaves_nothing_behind(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = cli("demo")
    assert shown.status == 0
    for expected in ("synthetic", "2,202 sessions", "Machine learning", "semwum mine"):
        assert expected in shown.out
    assert list(tmp_path.iterdir()) == []


def test_the_demo_keeps_its_files_and_leaks_no_token(cli, tmp_path):
    shown = cli("demo", "-o", tmp_path / "kept", "--json")
    learners = next(audience for audience in AUDIENCES if audience.name == "machine learners")
    assert {found["page"] for found in shown.json["recommendations"][:3]} <= set(learners.pages)
    log = (tmp_path / "kept" / "access.log").read_text()
    stored = unpacked((tmp_path / "kept" / "site.semwum").read_bytes())
    assert "/courses/cs480/" in stored
    for token in RESET_TOKENS:
        assert token in log
        assert token not in shown.out + shown.err
        assert token not in stored
    assert cli("demo", "-o", tmp_path / "kept").status == 0


def test_the_demo_replaces_nothing_of_the_users(cli, tmp_path):
    (tmp_path / "access.log").write_text("mine")
    refused = cli("demo", "-o", tmp_path)
    assert refused.status == 1
    assert "would replace" in refused.err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("access.log", "mine")
    ]
