"""The lines that the widget adds to a log, for the synthetic visitors of `browsing`."""

from urllib.parse import urlencode

from browsing import SEARCH, Visit


def record(visit, at, kind, **fields):
    query = urlencode({"semwum": kind, **fields}, safe="/,")
    return visit.line(f"/semwum/record.json?{query}", at, "-", size=2)


def view_record(visit, at, page, source="", **fields):
    fields = {"id": at, "site": "www.example.org", "page": page, "from": source} | fields
    return record(visit, at, "view", **fields)


def records(visit, clicked=(), reasons="paths,popular", **fields):
    """A record of each view and its list. The first link leads to the pages that are `clicked`."""
    lines, before = [], None
    for page, at, referrer in visit.steps():
        if page in clicked and before is not None:
            lines.append(record(visit, at, "click", id=before, page=page, position=1))
        source = referrer.rstrip("/") if referrer == SEARCH else referrer
        lines.append(view_record(visit, at + 1, page, source, id=at, **fields))
        lines.append(visit.line("/semwum/recommend?semwum", at + 1, "-", method="POST"))
        if reasons:
            lines.append(record(visit, at + 2, "shown", id=at, reasons=reasons))
        before = at
    return lines


def recorded(visit, *arguments, **fields):
    """A visit's own lines, and the widget's."""
    return Visit.lines(visit) + records(visit, *arguments, **fields)
