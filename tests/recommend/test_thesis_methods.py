from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiles.planted import planted
from semwum.core.errors import SemwumError
from semwum.model import fit
from semwum.profiles import AudienceFinder, RfscSettings
from semwum.recommend import MethodSpec, Usage
from semwum.recommend.methods import hybrid, item
from semwum.recommend.nearest_profiles import NearestProfiles, NearestProfilesConfig
from semwum.sessions import Sessions, Visit
from similarity.plain import random_site, session_pair, trails_of
from similarity.thesis import DEPARTMENT, nodes

METHODS = ("model", "hybrid", "profiles", "item")


class Case:
    """A random site under Chiu's ratios, and a visit, with plain similarities between them."""

    def __init__(self, seed):
        self.site = site = random_site(seed, session_count=50)
        pages, wss = site.measures("lin")
        settings = RfscSettings(0.5, 0.15)
        audiences = AudienceFinder(site.sessions, site.hierarchy, pages, wss, settings).find()
        self.usage = Usage(site.sessions, site.hierarchy, audiences, lambda: (pages, wss))
        self.visit = Visit.of(site.sessions.pages, ["/p1", "/p2", "/p0", "/p2"], [31, 7, 11, 2])
        weights = self.visit.weights
        self.active = dict(zip(weights.indices.tolist(), weights.data, strict=True))
        self.pages, self.sessions = site.page_matrix("lin"), site.weighted()
        self.prototypes = [self.sessions[at] for at in audiences.clustering.prototypes]

    def wss(self, a, b):
        return session_pair("wss", a, b, self.pages)

    def nearest(self, count, overlap):
        def closeness(at):
            shared = len(self.active.keys() & self.prototypes[at].keys()) / len(self.active)
            return round(self.wss(self.active, self.prototypes[at]) + overlap * shared, 5)

        return sorted(range(len(self.prototypes)), key=closeness, reverse=True)[:count]

    def scores(self, method, **options):
        scores = MethodSpec(method, options).build(self.usage).score(self.visit, "related")
        return np.bincount(scores.pages, scores.values, len(self.pages))


@pytest.mark.parametrize(("overlap", "expected"), [(True, 0), (False, 1)])
def test_the_worked_example_of_overlap(overlap, expected):
    model = fit(Sessions.of([DEPARTMENT]), blend=False)
    c1, c2 = {5: 0.98, 7: 0.78, 9: 0.65, 12: 0.87}, {7: 0.64, 9: 0.89, 10: 0.45}
    nearest = NearestProfiles(model.usage, NearestProfilesConfig(overlap=overlap))
    nearest.prototypes = trails_of(model.sessions.pages, nodes(c1), nodes(c2))
    active = trails_of(model.sessions.pages, nodes({5: 0.45, 7: 0.78, 9: 0.98}))
    assert nearest.of(active)[0].tolist() == [expected]


@given(st.integers(), st.integers(1, 3), st.booleans())
def test_model_is_algorithm_1(seed, count, overlap):
    case = Case(seed)
    expected = case.usage.audiences.clustering.popularity[case.nearest(count, overlap)].max(axis=0)
    assert case.scores("model", nearest_profiles=count, overlap=overlap) == pytest.approx(expected)


@given(st.integers(), st.integers(1, 2), st.sampled_from([1, 5, 100]), st.sampled_from([0.1, 0.25]))
def test_hybrid_is_algorithm_2(seed, count, neighbours, band):
    case = Case(seed)

    def band_of(session, prototype):
        return min(
            int(round(1 - case.wss(session, prototype), 5) / band + 1e-9), round(1 / band) - 1
        )

    nearest = [case.prototypes[at] for at in case.nearest(count, True)]
    pool = [session for session in reversed(case.sessions) if len(session) >= 3]
    away = [min(abs(band_of(s, p) - band_of(case.active, p)) for p in nearest) for s in pool]
    width = sorted(away)[:neighbours][-1]
    inside = [session for session, steps in zip(pool, away, strict=True) if steps <= width]
    inside.sort(key=lambda session: -round(case.wss(case.active, session), 5))
    expected = np.zeros(len(case.pages))
    for session in inside[:neighbours]:
        for page, significance in session.items():
            expected[page] += case.wss(case.active, session) * significance
    found = case.scores("hybrid", nearest_profiles=count, neighbours=neighbours, band=band)
    assert found == pytest.approx(expected, abs=1e-4)


@given(st.integers(), st.sampled_from([0, 0.3]))
def test_item_mixes_cosine_and_page_similarity(seed, semantic):
    case = Case(seed)
    weights, votes = case.site.sessions.weights.toarray(), case.visit.weights.toarray()[0]
    norms = np.sqrt((weights**2).sum(axis=0) + item.ItemConfig().shrinkage)
    likeness = (1 - semantic) * (weights.T @ weights) / np.outer(
        norms, norms
    ) + semantic * case.pages
    expected = votes @ likeness / votes.sum()
    assert case.scores("item", semantic=semantic) == pytest.approx(expected, abs=1e-5)


@pytest.fixture(scope="module")
def model():
    return fit(Sessions.of(planted(4, 600)[0]), blend=False)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("page", ["/topic2/page3", "/topic2/brand-new"])
def test_a_known_or_new_page_leads_to_its_audience(model, method, page):
    found = model.recommend([page], top=5, method=method)
    assert all(r.page.startswith("/topic2/") and r.score > 0 for r in found if r.page != "/")


def test_reasons_are_true(model):
    def reasons(method, page):
        return {r.page: r.reason for r in model.recommend([page], top=5, method=method)}

    assert "(Topic2)" in reasons("model", "/topic2/page3")["/topic2/page0"]
    assert 'audience "Topic2"' in reasons("profiles", "/topic2/page3")["/topic2/page0"]
    assert set(reasons("item", "/topic2/page3/").values()) == {"Viewed together with /topic2/page3"}
    new = reasons("item", "/topic2/new")
    assert new["/topic2/page0"].startswith("Shares a concept with a new page")
    assert new["/topic2/page1"].startswith("Viewed together with a page that shares")
    paths = [["/a", "/b", "/c"]] * 3 + [["/a", "/b", "/d"]] * 4
    found = fit(Sessions.of(paths), blend=False).recommend(["/a", "/b"], method="hybrid")
    assert [r.reason for r in found] == [f"Viewed in {n} of 7 similar visits" for n in (4, 3)]


def test_a_renamed_profile_is_named_so_in_reasons(model):
    renamed = [replace(p, id=p.id + 10, label=f"Old {p.label}") for p in model.profiles]
    model = replace(model, audiences=replace(model.audiences, profiles=renamed))
    for method in ("model", "profiles"):
        assert "Old Topic2" in model.recommend(["/topic2/page3"], method=method)[0].reason


def test_the_work_of_an_answer_is_bounded(model, monkeypatch):
    monkeypatch.setattr(hybrid, "POOL", 50)
    sampled = replace(model.audiences, clustering=replace(model.audiences.clustering, sample=50))
    assert len(MethodSpec("hybrid").build(replace(model.usage, audiences=sampled)).pool) == 50
    assert len(MethodSpec("hybrid").build(model.usage).pool) == model.audiences.clustering.sessions

    visit = Visit.of(model.sessions.pages, ["/topic0/page0"])
    exact = MethodSpec("item").build(model.usage).score(visit, "next")
    monkeypatch.setattr(item, "SESSIONS_PER_PAGE", 100)
    estimated = MethodSpec("item").build(model.usage).score(visit, "next")
    assert 0 < np.abs(estimated.values - exact.values).max() < 0.15


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("model", {"nearest_profiles": 0}),
        ("hybrid", {"neighbours": 2.5}),
        ("model", {"overlap": "off"}),
        ("hybrid", {"band": 0}),
        ("hybrid", {"band": "wide"}),
        ("item", {"semantic": 2}),
    ],
)
def test_bad_options_are_refused(model, method, options):
    with pytest.raises(SemwumError, match=next(iter(options))):
        model.recommend(["/"], method=method, **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("paths", [[["/a"]], [["/a", "/b"]] * 3, [["/a", "/b", "/c"]] * 3])
def test_a_tiny_log(method, paths):
    found = fit(Sessions.of(paths), blend=False).recommend(["/a"], method=method)
    assert sorted(r.page for r in found) == paths[0][1:]
