"""The report on a mined site."""

from datetime import UTC, datetime

import numpy as np

from semwum.files import PathLike
from semwum.hierarchy import largest_concepts
from semwum.model import Model
from semwum.progress import stage
from semwum.traffic.tally import REASONS
from semwum.web.links import PageLinks
from semwum.web.rendering import times
from semwum.web.report.concepts import concept_map, interests, telling_concepts
from semwum.web.report.findings import findings
from semwum.web.report.pairs import distant_pairs
from semwum.web.report.parts import Card, Row, charted, save
from semwum.web.report.paths import typical_paths
from semwum.web.report.quality import METHODS, measure_quality
from semwum.web.report.trends import timeline
from semwum.wording import counted

ROWS, TAGS = 4, 4  # the pages and the concepts on a card
COMPARED_PROFILES = 16
LISTED_CONCEPTS = 40


def write_report(
    model: Model, path: PathLike, *, title: str | None = None, quality: bool = True
) -> None:
    """Save the report. `quality` tests the recommenders, which is most of the time it takes."""
    save(report_html(model, title, quality), path)


def report_html(
    model: Model, title: str | None = None, quality: bool = True, served: bool = False
) -> str:
    """A `served` report has links to the explorer."""
    measured = measure_quality(model) if quality else None
    sessions, hierarchy, assignment = model.sessions, model.hierarchy, model.audiences.assignment
    with stage("Writing the report"):
        links = PageLinks(hierarchy)
        over_time = timeline(sessions.starts, assignment, len(model.profiles))
        pairs = distant_pairs(sessions, hierarchy)
        return charted(
            "site.html",
            served=served,
            title=title or _title(model),
            period=_period(model),
            model=model,
            links=links,
            viewed_pages=int((sessions.view_counts > 0).sum()),
            findings=findings(model, links, over_time, pairs, measured),
            reasons=REASONS,
            timeline=over_time,
            cards=_cards(model, links),
            one_page=_one_page_shares(model),
            paths=typical_paths(sessions, assignment),
            tree=concept_map(hierarchy),
            concepts=largest_concepts(hierarchy, LISTED_CONCEPTS),
            interests=interests(model, COMPARED_PROFILES),
            pairs=pairs,
            quality=measured,
            methods=METHODS,
        )


def _cards(model: Model, links: PageLinks) -> list[Card]:
    return [
        Card(
            number=profile.id,
            name=profile.label,
            share=profile.share,
            size=counted(round(profile.share * len(model.sessions)), "session"),
            rows=[Row(links.title(p.page), p.page, times(p.lift)) for p in profile.pages[:ROWS]],
            tags=[model.hierarchy.labels[concept] for concept in concepts[:TAGS]],
        )
        for profile, concepts in zip(model.profiles, telling_concepts(model), strict=True)
    ]


def _one_page_shares(model: Model) -> list[float]:
    """Of each profile's sessions, the share that view one page."""
    assignment, profiles = model.audiences.assignment, len(model.profiles)
    single = np.bincount(assignment, model.sessions.distinct == 1, profiles)
    return (single / np.maximum(np.bincount(assignment, minlength=profiles), 1)).tolist()


def _title(model: Model) -> str:
    host = (model.audit and model.audit.host) or model.hierarchy.origin.partition("//")[2]
    return f"Who visits {host or 'this site'}"


def _period(model: Model) -> str:
    if not len(starts := model.sessions.starts[np.isfinite(model.sessions.starts)]):
        return ""
    ends = (datetime.fromtimestamp(float(time), UTC) for time in (starts.min(), starts.max()))
    return " to ".join(dict.fromkeys(f"{end.day} {end:%B %Y}" for end in ends))
