"""The two sites of Kabir 2012 (figures 4 and 5), and a small ontology to check by eye."""

import numpy as np

from semwum.hierarchy import make_hierarchy, url_tree, with_pages
from semwum.sessions import Pages

PROF1 = "/people/faculty/prof1/"
DEPARTMENT = [
    *("/", "/program/", "/people/", "/research/", "/people/faculty/", "/people/staff/"),
    *(PROF1, "/people/faculty/prof2/", f"{PROF1}course/", f"{PROF1}profile.html"),
    *(f"{PROF1}publications.html", f"{PROF1}course/lecture_notes.html"),
]
BANK = [
    *("/", "/personal/", "/business/", "/about/", "/personal/product/", "/personal/cards/"),
    *("/personal/loans/", "/personal/product/deposits/", "/personal/product/gic/"),
    *("/personal/cards/reward/", "/personal/cards/travel/"),
    "/personal/product/deposits/saving.html",
]


def tree(urls, views=None):
    return url_tree(Pages.of(urls, listed=True), views and np.array(views))


def nodes(session):
    """{node number: significance} as {URL: significance}."""
    return {DEPARTMENT[node - 1]: weight for node, weight in session.items()}


def ontology():
    views = {"/profile": 20, "/notes": 30, "/syllabus": 10, "/advisor": 15, "/apply": 25}
    parents = (
        "People Site, Study Site, Faculty People, Admission Study, Teaching Faculty, Teaching Study"
    )
    claims = (
        "/profile Faculty, /notes Teaching, /syllabus Teaching, "
        "/advisor Faculty, /advisor Admission, /apply Admission"
    )
    names = ("Site", "People", "Study", "Faculty", "Admission", "Teaching")
    concepts = make_hierarchy({name: name for name in names}, _pairs(parents), _pairs(claims))
    return with_pages(concepts, Pages.of(list(views)), np.array(list(views.values())))


def _pairs(text):
    return [tuple(pair.split()) for pair in text.split(",")]
