"""Pages under concepts: claims, patterns, URL trees, and what stays private."""

from hypothesis import given
from hypothesis import strategies as st

from semwum.hierarchy import coverage, draft_table, list_concepts, make_hierarchy, place
from semwum.hierarchy.patterns import PatternIndex
from semwum.sessions import Sessions
from semwum.urls import Glob, page_key

SITE = make_hierarchy(
    {},
    [("People", "Site"), ("Faculty", "People"), ("Study", "Site")],
    [("https://u.example/people/faculty/ann/", "Study"), ("https://u.example/unseen", "Study")],
    patterns=[("/people/faculty/**", "Faculty"), ("/staff/*", "People")],
)
COMMON = ["/", "/people/faculty/ann/index.html", "/people/faculty/bob", "/news/2020/a.html"]
SESSIONS = Sessions.of(
    [COMMON] * 3 + [["/news/2020/a.html", "/reset/secret", "/news/draft-secret"]]
)


def above(hierarchy, url):
    return {hierarchy.labels[concept] for concept in hierarchy.concepts_of(url)}


def test_pages_go_by_claims_and_patterns_and_else_by_url():
    site = place(SITE, SESSIONS)
    assert site.pages.urls == [*SESSIONS.pages.urls, "/unseen"]
    assert above(site, "/people/faculty/ann") == {"Site", "People", "Faculty", "Study"}
    assert above(site, "/people/faculty/bob") == {"Site", "People", "Faculty"}
    assert above(site, "/news/2020/a.html") == {
        "Site",
        "/news/",
        "/news/2020/",
        "/news/2020/a.html",
    }
    assert above(site, "/") == {"Site"}
    assert site.counts[0] == 15


def test_a_url_never_seen_has_concepts():
    site = place(SITE, SESSIONS).redacted()
    assert above(site, "/people/faculty/new/cv.html") == {"Site", "People", "Faculty"}
    assert above(site, "https://u.example/news/2021/b.html?p=3") == {"Site", "/news/"}
    assert above(site, "/elsewhere") == above(site, "") == {"Site"}


def test_a_private_page_has_the_concepts_of_a_made_up_url_beside_it():
    for hierarchy in (SITE, None):
        site = place(hierarchy, SESSIONS)
        for view in (site, site.redacted()):
            assert above(view, "/news/draft-secret") == above(view, "/news/made-up")
            assert above(view, "/reset/secret") == above(view, "/reset/x") == above(view, "/x/y")


def test_the_graph_for_networkx_has_what_may_be_shown():
    site = place(SITE, SESSIONS)
    graph = site.to_networkx(pages=True)
    assert set(graph["Site"]) == {"People", "Study", "urn:semwum:url:/news", "/"}
    assert set(graph.predecessors("/people/faculty/ann/index.html")) == {"Faculty", "Study"}
    assert graph.nodes["People"].items() >= {"count": 6, "level": 2, "label": "People"}.items()
    assert "secret" not in str(graph.nodes(data=True))
    assert list(site.to_networkx()) == [concept.iri for concept in list_concepts(site)]


def test_coverage_names_only_public_pages():
    report = coverage(place(SITE, SESSIONS))
    assert report.views == 6 / 15
    assert [(left.page, left.views) for left in report.unclaimed] == [
        ("/news/2020/a.html", 4),
        ("/", 3),
    ]
    assert report.unused_patterns == ["/staff/*"]


def test_redaction_keeps_the_counts_and_no_private_name():
    for hierarchy in (SITE, None):
        site = place(hierarchy, SESSIONS)
        hidden = site.redacted()
        text = " ".join(hidden.iris + hidden.labels + hidden.pages.urls)
        assert "secret" not in text and "reset" not in text
        assert hidden.counts.tolist() == site.counts.tolist()
        assert list_concepts(hidden) == list_concepts(site)


def test_placing_a_redacted_hierarchy_again_equals_starting_afresh():
    later = Sessions.of([COMMON] * 3 + [["/reset/secret"]] * 3 + [["/news/draft-secret"]])
    for hierarchy in (SITE, None):
        earlier = place(hierarchy, SESSIONS).redacted()
        updated = place(earlier, later.over(later.pages.redacted()))
        fresh = place(hierarchy, later)
        assert list_concepts(updated) == list_concepts(fresh)
        assert len(updated) == len(fresh)


def test_a_url_of_very_many_segments_stays_shallow():
    assert place(None, Sessions.of([["/a" * 3000]])).levels.max() < 100


def test_a_draft_stems_labels_and_urls_in_the_language_given():
    taxonomy = make_hierarchy({"urn:x:1": "Die Häuser", "urn:x:2": "Über uns"})
    site = place(taxonomy, Sessions.of([["/haus", "/uber-uns"]] * 3))
    found = {row.page: row.concept for row in draft_table(site, language="de")}
    assert found == {"/haus": "Die Häuser", "/uber-uns": "Über uns"}


def test_a_draft_matches_labels_to_the_words_of_urls():
    labels = {"r": "Site", "a": "Admissions", "g": "Graduate admissions", "m": "Machine learning"}
    labels |= {"c": "Café", "o": "Operating systems"}
    taxonomy = make_hierarchy(labels, [("g", "a")] + [(child, "r") for child in "amco"])
    urls = ["/admission/fees.html", "/admission/graduate/", "/admission/graduate/admissions.html"]
    urls += ["/MachineLearning.php", "/machinelearning", "/cafe", "/solar-systems"]
    rows = draft_table(place(taxonomy, Sessions.of([urls] * 3 + [["/admissions-secret"]])))
    assert {(row.page, row.concept) for row in rows} == {
        ("/admission/**", "Admissions"),
        ("/admission/graduate/**", "Graduate admissions"),
        ("/MachineLearning.php", "Machine learning"),
        ("/machinelearning", "Machine learning"),
        ("/cafe", "Café"),
        ("/solar-systems", ""),
    }


def paths(*segments):
    return st.lists(st.sampled_from(segments), max_size=4).map(lambda parts: "/" + "/".join(parts))


@given(
    st.lists(paths("a", "b", "*", "**", "a*", "é", "a?p=*", "index.html") | st.just("*.pdf")),
    st.lists(paths("a", "b", "ab", "%C3%A9", "a?p=1", "x.pdf")),
)
def test_the_pattern_index_finds_what_trying_every_glob_finds(globs, urls):
    index = PatternIndex(globs, range(len(globs)))
    for key in map(page_key, urls):
        expected = [at for at, glob in enumerate(globs) if Glob(glob).fullmatch(key)]
        assert sorted(index.concepts(key)) == expected


def test_a_listed_page_that_nobody_viewed_is_spelled_as_the_log_spells_pages():
    listed = [(f"https://site.example/{name}", "urn:all") for name in ("seen", "unseen")]
    hierarchy = make_hierarchy({"urn:all": "All"}, claims=listed)
    assert place(hierarchy, Sessions.of([["/seen"]])).pages.urls == ["/seen", "/unseen"]
    assert place(hierarchy, Sessions.of([[listed[0][0]]])).pages.urls == [url for url, _ in listed]
