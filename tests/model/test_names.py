"""The automatic hierarchy and the audiences' names, in whole models. The logs are synthetic."""

import re
from dataclasses import asdict, replace

import numpy as np
import pytest

import semwum
from semwum.content import Site, SitePage
from semwum.model.matching import carry_names
from semwum.model.mining import fit
from semwum.model.settings import Settings
from semwum.profiles import DisplayNames
from semwum.sessions import Sessions

SUBJECTS = ("tea", "bikes", "sourdough")
POSTS = [
    f"/201{n % 4}/0{1 + n % 9}/{SUBJECTS[n % 3]}-{word}/"
    for n, word in enumerate(a + b for a in ("red", "sun", "oak") for b in ("ley", "ton", "by"))
]


def blog(seed, count=375):
    """Mostly one-page visits to dated posts."""
    rng = np.random.default_rng(seed)
    return [rng.choice(POSTS, 1 if rng.random() < 0.9 else 4).tolist() for _ in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_a_small_blog_gets_a_few_audiences_whose_names_are_true(seed):
    paths = blog(seed)
    model = fit(Sessions.of(paths), blend=False)
    assert model.hierarchy.labels == ["Whole site", "Bikes", "Sourdough", "Tea"]
    assert 3 <= len(model.profiles) <= 7
    checked = 0
    for at, profile in enumerate(model.profiles):
        assert not re.search(r"\d", profile.label)
        if not profile.label.startswith("Mixed"):
            names = profile.label.split(" + ")
            slugs = [name.lower().replace(" ", "-") for name in names]
            own = [" ".join(paths[s]) for s in np.flatnonzero(model.audiences.assignment == at)]
            viewers = sum(any(slug in path for slug in slugs) for path in own)
            assert viewers >= 0.7 * len(own)
            assert f"({100 * viewers // len(own)}% of their sessions)" in profile.description
            checked += 1
    assert checked >= 2


def test_ids_name_nothing_and_the_sentence_says_so():
    paths = [[f"/?p={n}" for n in pages] for pages in [(1, 2, 3)] * 40 + [(7, 8, 9)] * 30]
    profiles = fit(Sessions.of(paths), blend=False).profiles
    assert [one.label for one in profiles] == ["All visitors"]
    assert "no interest that has a name" in profiles[0].description


def test_a_sites_topics_name_audiences_and_inform_the_measure():
    paths = [[f"/?p={n}" for n in pages] for pages in [(1, 2, 3)] * 40 + [(7, 8, 9)] * 30]
    site = Site.of(
        SitePage(f"/?p={n}", f"Post {n}", "kettle" if n < 5 else "chain", tags=(SUBJECTS[n > 5],))
        for n in (1, 2, 3, 7, 8, 9)
    )
    for chosen, used in ((None, "sesm"), ("text", "text")):
        model = fit(Sessions.of(paths), None, Settings(chosen), site=site, blend=False)
        assert [one.label for one in model.profiles] == ["tea", "bikes"]
        assert model.settings.page_sim == used


def test_co_visits_divide_a_large_flat_site():
    rng = np.random.default_rng(0)
    names = [f"/wiki/{a}{b}{c}o" for a in "BDG" for b in "aeiou" for c in "klmnprst"]
    paths = [rng.choice(names[n % 3 * 40 :][:40], 5).tolist() for n in range(600)]
    hierarchy = fit(Sessions.of(paths), blend=False).hierarchy
    top = hierarchy.ancestry[hierarchy.pages.find(names)][:, np.flatnonzero(hierarchy.levels == 2)]
    assert [len(set(part)) for part in top.indices.reshape(3, 40)] == [1, 1, 1]
    assert top.shape[1] == 3
    assert re.fullmatch(r"B\w+, B\w+ and related", hierarchy.labels[1])


def test_withheld_pages_leave_concepts_labels_and_sentences(tmp_path):
    model = fit(Sessions.of(blog(0)), blend=False)
    assert any("Sourdough" in profile.label for profile in model.profiles)
    model.withholding("/**/sourdough-*/").save(tmp_path / "model.semwum")
    left = semwum.load(tmp_path / "model.semwum")
    said = [left.hierarchy.iris, left.hierarchy.labels, [asdict(one) for one in left.profiles]]
    assert "sourdough" not in repr(said).lower()
    assert "tea" in repr(said).lower()


@pytest.mark.parametrize(("old_label", "kept"), [("Green", "Green"), ("Rare", "Tea")])
def test_an_update_keeps_a_label_only_while_it_is_true(old_label, kept):
    tea = [["/tea/green", "/tea/black", "/tea/white"]] * 36 + [["/tea/green", "/tea/rare"]] * 4
    model = fit(Sessions.of(tea + [["/jam/fig", "/jam/plum", "/jam/pear"]] * 30), blend=False)
    profiles = [replace(model.profiles[0], label=old_label), model.profiles[1]]
    old = replace(model, audiences=replace(model.audiences, profiles=profiles))
    assert carry_names(old, model).profiles[0].label == kept


def test_a_common_last_segment_is_titled_with_its_directory():
    urls = ["/tea/photos/", "/tea/green", "/jam/photos/", "/jam/fig"]
    names = DisplayNames(fit(Sessions.of([urls] * 3), blend=False).hierarchy)
    assert [names.of_url(url) for url in urls[:2]] == ["Tea photos", "Green"]
