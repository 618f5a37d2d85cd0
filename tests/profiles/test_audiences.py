from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from profiles.planted import mined, planted
from semwum.core.errors import SemwumError
from semwum.hierarchy import make_hierarchy, place
from semwum.profiles.describing.naming import DisplayNames
from semwum.sessions import Pages, Sessions
from semwum.sessions.reading import read_sessions
from semwum_examples import AUDIENCES
from similarity.plain import SESSION_MEASURES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def check_consistency(found, sessions):
    labels = [profile.label for profile in found.profiles]
    assert all(labels)
    assert len(set(labels)) == len(labels) == len({profile.id for profile in found.profiles})
    assert found.shares.tolist() == [p.share for p in found.profiles] == sorted(found.shares)[::-1]
    assert np.bincount(found.assignment) / len(sessions) == pytest.approx(found.shares)
    assert found.weights.sum(axis=1) == pytest.approx(1)
    for session in range(min(len(sessions), 200)):
        membership = found.membership(sessions.path(session))
        assert membership.sum() == pytest.approx(1)
        assert membership[found.assignment[session]] == pytest.approx(membership.max(), abs=1e-4)
    assert found.predict(sessions)[0].tolist() == found.assignment.tolist()
    assert sum(label.startswith("Mixed") for label in labels) <= 1
    assert all(0 <= profile.stability <= 1 for profile in found.profiles)


@pytest.mark.parametrize(
    ("audiences", "count", "options"),
    [
        (1, 600, {}),
        (2, 30, {"pages": 6}),
        (4, 800, {}),
        (4, 800, {"folder": "/{}-"}),
        (4, 800, {"pages": 200}),
        (4, 800, {"pages": 2000}),
        (12, 2500, {}),
    ],
)
def test_the_number_of_profiles_follows_the_data(audiences, count, options):
    paths, truth = planted(audiences, count, **options)
    found = mined(paths)
    assert len(found.profiles) == audiences
    assert adjusted_rand_score(truth, found.assignment) > 0.85
    check_consistency(found, Sessions.of(paths))


def test_the_example_site_has_its_five_audiences_once_each(example_model):
    """The small ones are of its strays, who view the pages that no audience comes for."""
    labels = [profile.label for profile in example_model.profiles if profile.share > 0.05]
    assert sorted(labels) == sorted(audience.concept for audience in AUDIENCES)


def test_the_command_gives_each_page_a_title(cli, example_model, tmp_path):
    example_model.save(tmp_path / "model")
    pages = [
        page for one in cli("profiles", tmp_path / "model", "--json").json for page in one["pages"]
    ]
    assert all(page["title"] for page in pages)
    assert {page["page"]: page["title"] for page in pages}["/admissions/"] == "Study with us"


def test_the_figures_of_a_profile():
    ours, theirs = ["/", "/tea/green", "/tea/black"], ["/", "/jam/fig", "/jam/plum"]
    found = mined([ours] * 30 + [theirs] * 10)
    tea, jam = found.profiles
    assert (tea.label, tea.share, jam.label, jam.share) == ("Tea", 0.75, "Jam", 0.25)
    assert (tea.prototype, jam.prototype) == (ours, theirs)
    assert [page.page for page in jam.pages] == ["/jam/fig", "/jam/plum", "/"]
    assert (jam.pages[0].weight, jam.pages[0].lift) == pytest.approx((1 / 3, 4))
    assert jam.pages[0].popularity == pytest.approx(0.25)
    concept = jam.concepts[0]
    assert (concept.label, concept.weight, concept.lift) == (
        "/jam/",
        pytest.approx(2 / 3),
        pytest.approx(4),
    )


def test_the_most_profiles_is_a_limit():
    paths = planted(6, 600)[0] + [["/landing"]] * 200
    assert [len(mined(paths, max_profiles=most).profiles) for most in (1, 3, 40)] == [1, 3, 7]


def test_every_run_gives_the_same_result():
    paths = planted(5, 700)[0]
    assert mined(paths, sample=200).profiles == mined(paths, sample=200).profiles


def test_the_seed_draws_the_sample():
    paths = planted(5, 700)[0]
    first, second = (mined(paths, sample=200, seed=seed).clustering for seed in (0, 1))
    assert first.prototypes.tolist() != second.prototypes.tolist()


def test_new_sessions_get_profiles_by_their_urls():
    found = mined([["/", "/tea/green", "/tea/black"]] * 30 + [["/", "/jam/fig", "/jam/plum"]] * 10)
    paths = [["/new", "/jam/fig/", "/jam/fig"], ["/tea/black"], ["/new"], []]
    positions, probabilities = found.predict(Sessions.of(paths))
    assert [found.profiles[at].label for at in positions] == ["Jam", "Tea", "Tea", "Tea"]
    assert probabilities == pytest.approx([found.membership(path).max() for path in paths])
    assert probabilities[2:] == pytest.approx(0.75, abs=0.01)


def test_profiles_show_briefly_and_as_escaped_tables():
    profiles = mined([["/", "/<b>/x", "/<b>/y"]] * 30 + [["/", "/c/x", "/c/y"]] * 10).profiles
    assert repr(profiles[0]) == "<Profile 1: '<b>', 75.0% of sessions>"
    for html, rows in ((profiles._repr_html_(), 2), (profiles[0]._repr_html_(), 3)):
        assert "<b>" not in html and "/&lt;b&gt;/x" in html
        assert html.count("<tr>") == rows + 1


def labels_of(found):
    return [found.profiles[at].label for at in found.assignment]


def test_a_short_visit_belongs_with_its_interest():
    paths = planted(2, 300)[0] + [["/topic1/page3"]] * 20 + [["/special-offer"]] * 60
    found = mined(paths)
    assert set(labels_of(found)[300:320]) == {"Topic1"}
    assert set(labels_of(found)[320:]) == {"Special offer"}
    offer = found.profiles[found.assignment[-1]]
    assert offer.description.endswith("100% view only one.")


def test_the_home_page_alone_is_a_remainder_that_names_no_page():
    paths = planted(2, 200)[0] + [["/"], ["/de/"], ["/", "/de/"]] * 20 + [["/tags/"]] * 3
    found = mined(paths)
    assert np.flatnonzero(np.array(labels_of(found)) == "Home page only").tolist() == [
        *range(200, 260)
    ]
    home = found.profiles[found.assignment[200]]
    assert (home.pages, home.concepts, home.prototype, home.is_named) == ([], [], [], False)
    check_consistency(found, Sessions.of(paths))
    assert [profile.label for profile in mined([["/"]] * 5).profiles] == ["Home page only"]


def test_a_log_that_is_too_large_for_one_block_or_sample():
    rng, count, pages = np.random.default_rng(0), 110_000, 3000
    truth = rng.integers(4, size=count)
    topics = np.where(
        rng.random((count, 3)) < 0.05, rng.integers(4, size=(count, 3)), truth[:, None]
    )
    views = topics * pages + rng.integers(pages, size=(count, 3))
    sessions = Sessions(
        Pages.of([f"/topic{t}/page{p}" for t in range(4) for p in range(pages)], listed=True),
        offsets=3 * np.arange(count + 1),
        views=views.ravel(),
        seconds=np.full(3 * count, np.nan),
        starts=np.arange(count, dtype=float),
        visitors=np.arange(count, dtype=np.uint64),
    )
    found = mined(sessions, sample=100)
    assert adjusted_rand_score(truth, found.assignment) > 0.95
    check_consistency(found, sessions)
    last = sessions.take(np.arange(count - 50, count))
    assert (sessions.weights[-50:] != last.weights).nnz == 0
    for at, profile in enumerate(found.profiles):
        views_it = (topics[found.assignment == at] == int(profile.label[-1])).any(axis=1)
        assert f"({100 * views_it.sum() // len(views_it)}% of their" in profile.description


def test_forms_show_no_interest():
    paths = [
        path + ["/cart/add", "/cart/pay"] * (n % 3 == 0)
        for n, path in enumerate(planted(2, 300)[0])
    ]
    sessions = Sessions.of(paths + [["/", "/cart/add"]] * 200 + [["/"]] * 5)
    is_form = np.array(["cart" in url for url in sessions.pages.urls])
    labels = labels_of(mined(replace(sessions, pages=replace(sessions.pages, actions=is_form))))
    assert set(labels[:300]) == {"Topic0", "Topic1"}
    assert labels[300:] == ["Other: forms only"] * 200 + ["Home page only"] * 5


def test_signed_in_use_is_a_remainder_and_shapes_no_audience():
    public, staff = planted(2, 200)[0], [["/topic0/page1", "/topic1/page1", "/desk"]] * 90
    sessions = replace(Sessions.of(public + staff), signed_in=np.arange(290) >= 200)
    found = mined(sessions)
    assert labels_of(found) == labels_of(mined(public)) + ["Signed-in use"] * 90
    remainder = found.profiles[found.assignment[-1]]
    assert (remainder.pages, remainder.concepts, remainder.prototype) == ([], [], [])
    assert found.predict(sessions)[0].tolist() == found.assignment.tolist()
    assert found.membership(staff[0])[found.assignment[-1]] == pytest.approx(0)
    assert found.clustering.prototypes.max() < 200
    everyone = replace(sessions, signed_in=np.ones(290, bool))
    assert [profile.label for profile in mined(everyone).profiles] == ["Signed-in use"]


def test_withheld_pages_make_no_label_true():
    paths = [[f"/board/paper{n}", f"/board/note{n}"] for n in range(60)]
    paths += [["/board/about", "/board/rules"]] * 4 + planted(2, 200)[0]
    assert "Board" not in labels_of(mined(paths))


def test_sessions_without_structure_give_one_audience():
    rng = np.random.default_rng(0)
    urls = [
        f"/{section}/{name}" for section in ("tea", "jam", "oil") for name in ["ab", "cd", "ef"]
    ]
    assert len(mined([rng.choice(urls, 4).tolist() for _ in range(1000)]).profiles) == 1


def test_clear_audiences_are_more_stable_than_blurred_ones():
    rng = np.random.default_rng(0)
    ring = [[f"/stop-{(at + step) % 60}" for step in range(4)] for at in rng.integers(60, size=600)]
    blurred, clear = (mined(paths).profiles for paths in (ring, planted(3, 600)[0]))
    assert min(one.stability for one in clear) > 0.9 > np.mean([one.stability for one in blurred])


def test_the_page_similarity_places_pages_that_usage_says_nothing_of():
    labels = {"urn:root": "Site", "urn:tea": "Tea", "urn:jam": "Jam"}
    parents = [("urn:tea", "urn:root"), ("urn:jam", "urn:root")]
    tea, jam = ([f"/{kind}{n}" for n in range(4)] for kind in "tj")
    claims = [(url, "urn:tea") for url in tea] + [(url, "urn:jam") for url in [*jam, "/unseen"]]
    ontology, paths = make_hierarchy(labels, parents, claims), [tea] * 40 + [jam] * 20
    found = mined(paths, ontology, "sesm")
    assert found.profiles[found.membership("/unseen").argmax()].label == "Jam"


def test_given_ratios_make_rfscs_clusters_the_start():
    paths = planted(4, 400)[0]
    found = mined(paths, accept=1, reject=1)
    assert len(found.clustering.prototypes) == len(found.profiles) == 1


@pytest.mark.parametrize("flag", ["gone", "actions"])
def test_private_and_vanished_pages_and_actions_are_never_named(flag):
    paths = planted(2, 200)[0]
    for number, path in enumerate(paths):
        path += [f"/secret{number // 2}/token", "/gone/page"][: 2 if "topic0" in path[0] else 1]
    sessions = Sessions.of(paths)
    gone = np.array(["gone" in url for url in sessions.pages.urls])
    found = mined(replace(sessions, pages=replace(sessions.pages, **{flag: gone})))
    text = repr([asdict(profile) for profile in found.profiles]).lower()
    assert "topic0" in text
    assert not any(word in text for word in ("secret", "token", "gone", "private", "''"))


def test_labels_stay_distinct_when_concepts_share_a_name():
    labels = {"urn:root": "Site", "urn:a": "News", "urn:b": "News"}
    parents = [("urn:a", "urn:root"), ("urn:b", "urn:root")]
    patterns = [("/topic0/**", "urn:a"), ("/topic1/**", "urn:b")]
    found = mined(planted(2, 200)[0], make_hierarchy(labels, parents, patterns=patterns), "sesm")
    assert [profile.label for profile in found.profiles] == ["News", "Page0"]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("/", "Home page"),
        ("/history/apollo-13/", "Apollo 13"),
        ("/missions/sts-71/news/", "STS-71 news"),
        ("/missions/sts-70/index.html", "STS-70"),
        ("/wiki/Solar_System", "Solar System"),
        ("/caf%C3%A9/cr%C3%A8me-br%C3%BBl%C3%A9e.html", "Crème brûlée"),
        ("/2016/03/", "/2016/03"),
        ("/index.php?view=article&id=49", "Article (id=49)"),
        ("/wiki/Cat", "Cat"),
        ("/cgi/wiki.pl?Topic", "Wiki (Topic)"),
        ("/news.php?item=132%27);", "News (item=132)"),
        ("/news.php?2268", "News (2268)"),
        ("/?p=123", "Page (p=123)"),
        ("/contact.php?id=se", "Contact se"),
        ("/" + "a" * 80, "A" + "a" * 36 + "..."),
    ],
)
def test_urls_in_words(url, name):
    tree = place(None, Sessions.of([["/missions/sts-71/news/", "/missions/sts-70/news/"]] * 3))
    assert DisplayNames(tree).of_url(url) == name


@given(
    st.lists(st.lists(st.sampled_from(["/", "/a", "/a/b", "/c", "/d"]), min_size=1), min_size=1),
    st.integers(1, 12),
    st.sampled_from(SESSION_MEASURES),
)
def test_any_tiny_log_gives_valid_audiences(paths, copies, name):
    check_consistency(mined(paths * copies, session_sim=name), Sessions.of(paths * copies))


def test_a_log_without_three_page_sessions_says_so(caplog):
    assert [profile.label for profile in mined([["/a"]]).profiles] == ["All visitors"]
    assert "No session has three different pages" in caplog.text
    with pytest.raises(SemwumError, match="no page view"):
        mined([[]])


def test_nasa_has_valid_audiences(real_data):
    sessions = read_sessions(real_data / "nasa" / "events.csv")[0].recounted()
    found = mined(sessions)
    assert 10 <= len(found.profiles) <= 40
    check_consistency(found, sessions)
