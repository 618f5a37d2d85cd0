"""The main job: logs and a hierarchy in, a model out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from shlex import quote

import numpy as np

from semwum.content import Site, check_site, public_part, read_site, with_site
from semwum.core.arguments import several
from semwum.core.arrays import largest
from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.hierarchy import Hierarchy, coverage, load_hierarchy, place, stated_topics
from semwum.io.inputs import Input, Inputs
from semwum.logs import Audit, LogSettings
from semwum.model.contents import Facts
from semwum.model.hierarchies import shown_hierarchy, with_stand_in_urls
from semwum.model.model import Model, as_model
from semwum.model.settings import Settings
from semwum.model.titles import with_titles, without_titles
from semwum.model.withholding import withheld
from semwum.profiles import DisplayNames, EarlierAudiences, RfscSettings
from semwum.runtime.progress import notes
from semwum.sessions import UNKNOWN, DailyCounts, Reading, Sessions, folder_totals, read
from semwum.similarity import default_page_similarity
from semwum.traffic import Access

_FOLDERS_NOTED = 5


def mine(
    inputs: Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    page_sim: str | None = None,
    session_sim: str = "wss",
    *,
    site: Site | Input | None = None,
    reading: LogSettings | None = None,
    rfsc: RfscSettings | None = None,
    never: str | Sequence[str] = (),
    audiences: Mapping[str, str | Sequence[str]] | None = None,
    seed: int = 0,
    blend: bool = True,
) -> Model:
    """Mine access logs or event tables into audiences and recommendations.

    Parameters
    ----------
    inputs
        A path, a folder, an fsspec URL, "-", a Polars or pandas frame, or a list of those.
    hierarchy
        A `Hierarchy`, or the files of one. Without it, topics come from the URLs and visits.
    page_sim
        The page similarity. By default "sesm" with a hierarchy, and otherwise "url".
    session_sim
        The session similarity.
    site
        The site's own pages: a URL to crawl, a folder of HTML or Markdown, a table, or a `Site`.
    reading
        How to read the inputs.
    rfsc
        How to cluster the sessions.
    never
        Globs of pages that no output names or recommends.
    audiences
        Audiences of your own: for each name, the concepts or globs that its sessions view.
    seed
        Of all random choices. One seed and input always give the same model.
    blend
        Whether to learn the default recommender now. If not, it is learned on first use.

    Returns
    -------
    Model

    Examples
    --------
    >>> import semwum
    >>> model = semwum.mine("access.log", hierarchy="site.ttl", never="/news/**", blend=False)
    >>> model.settings.page_sim
    'sesm'
    """
    settings = Settings(page_sim, session_sim).revised(
        rfsc=rfsc, never=never, audiences=audiences, seed=seed
    )
    hierarchy, reading = as_hierarchy(hierarchy), reading or LogSettings()
    check_site(site)
    found, pages = read(inputs, reading), None
    if site is not None and len(found.sessions):
        pages = read_site(site, found.sessions, reading=reading, never=settings.never)
    facts = facts_of(found, reading, settings, hierarchy, pages)
    del found  # its requests take more memory than anything that is learned
    return learned(facts, blend=blend)


def fit(
    sessions: Sessions,
    hierarchy: Hierarchy | None = None,
    settings: Settings | None = None,
    *,
    site: Site | None = None,
    blend: bool = True,
) -> Model:
    """A model of these sessions alone. With `blend` off, that method is learned on first use."""
    facts = _placed(sessions, settings or Settings(), hierarchy, site)
    return learned(withheld(facts), blend=blend)


def facts_of(
    reading: Reading,
    options: LogSettings,
    settings: Settings,
    hierarchy: Hierarchy | None,
    site: Site | None,
    earlier: Model | None = None,
) -> Facts:
    """What a model keeps of a reading, with notes on what it withholds.

    An `earlier` model of the same history tells what it knew of the URLs that were not stored.
    """
    if not len(reading.sessions):
        raise SemwumError(_nothing_kept(reading.audit))
    listed = [page.url for page in site.pages if page.is_published] if site else []
    listed += compress(hierarchy.pages.urls, hierarchy.pages.listed) if hierarchy else ()
    pages = reading.sessions.pages.without_secrets(listed, options.public)
    pages = pages.with_alias_globs(settings.never, earlier.sessions.pages if earlier else None)
    if earlier and hierarchy is not earlier.stated:
        pages = with_stand_in_urls(pages, earlier.stated, hierarchy.pages if hierarchy else None)
    if earlier and earlier.site and hierarchy:
        hierarchy = without_titles(hierarchy, earlier.site)
    sessions = reading.sessions.over(pages)
    if earlier:  # numbers settle ties, and a page with no URL is no longer sorted by it
        sessions = sessions.numbered_as(earlier.sessions.pages)
    facts = replace(
        _placed(sessions, settings, hierarchy, site),
        reading=replace(options, exclude_addresses=options.excluded_networks()),
        audit=reading.audit,
        crawls=reading.crawls(),
        conversions=reading.conversions(options),
        daily_counts=DailyCounts.of(reading.traffic),
        widget_visits=reading.widget_visits(),
        broken_links=reading.broken_links(),
    )
    facts = withheld(facts)
    _note_withheld(facts.sessions, reading)
    return replace(facts, history=reading.stored(facts.sessions.arrivals))


def learned(facts: Facts, start: Model | None = None, *, blend: bool = True) -> Model:
    """The model of some withheld facts. A warm `start` lends its groups and its networks."""
    model = _with_audiences(facts, start)
    if model.audit:  # an evaluation fits many models, and would repeat the notes
        _note_gaps(model)
    if start and start.blend:
        return replace(model, blend=start.blend.updated(model.usage, model.settings.seed))
    return model.trained() if blend else model


def _with_audiences(facts: Facts, start: Model | None) -> Model:
    settings, stated, site = facts.settings, facts.stated, facts.site
    sessions = replace(facts.sessions)  # a copy, so that the large matrices it caches are freed
    site_topics = bool(stated.from_urls.all() and stated_topics(stated, site))
    if settings.page_sim is None:
        page_sim = default_page_similarity(site_topics or not stated.from_urls.all())
        settings = replace(settings, page_sim=page_sim, default_page_sim=True)
    hierarchy = shown_hierarchy(stated, sessions, site, settings.never)
    earlier = EarlierAudiences(start.audiences, start.sessions) if start else None
    return Model(
        **vars(replace(facts, settings=settings)),
        hierarchy=hierarchy,
        audiences=settings.audience_finder(sessions, hierarchy, stated, site).find(earlier),
        site_topics=site_topics,
    )


def as_hierarchy(given: Hierarchy | Inputs | None) -> Hierarchy | None:
    return (
        None if given is None else load_hierarchy([as_model(one) or one for one in several(given)])
    )


def _placed(
    sessions: Sessions, settings: Settings, hierarchy: Hierarchy | None, site: Site | None
) -> Facts:
    """The sessions, with their pages and the site's under the hierarchy's concepts."""
    sessions = sessions.recounted()
    if site:
        sessions = with_site(sessions, public_part(site, sessions.pages, settings.never))
    stated = with_titles(place(hierarchy, sessions), site)
    # One byte of an address's hash names nobody, yet two such bytes are surely two people.
    marks = sessions.visitors.astype(np.uint8)
    return Facts(settings, replace(sessions, visitors=marks, sizes=None), stated, site)


def _note_withheld(sessions: Sessions, reading: Reading) -> None:
    """Tell the user which views no output will show, and how many sessions are signed-in use."""
    pages, views = sessions.pages, sessions.view_counts
    is_withheld = ~pages.public & (pages.access != Access.NEVER) & (views > 0)
    if is_withheld.any():
        rows = reading.withheld().drop_nulls("folder")
        at = pages.find(rows["page"])
        rows = rows.filter((at != UNKNOWN) & is_withheld[at])
        folders = folder_totals(rows, views.sum()).head(_FOLDERS_NOTED)
        (notes.info if pages.public.any() else notes.warning)(
            "No output names %s with %.1f%% of the views, as nothing proves that strangers can "
            "read them. `semwum sessions --withheld` lists them. `site=` or `hierarchy=` can list "
            "the public ones. `public=` names every page of a folder, so never give it for one "
            "with orders, accounts or other private pages.%s",
            counted(int(is_withheld.sum()), "page"),
            100 * views[is_withheld].sum() / views.sum(),
            "".join(
                f"\n  {share:6.1%}  --public {quote(glob)} would name {counted(count, 'page')}"
                for glob, count, share in folders["folder", "pages", "share"].rows()
            ),
        )
    if (signed_in := sessions.signed_in) is not None:
        notes.info(
            "%s (%.0f%%) entered a private section. That signed-in use shapes no public audience "
            "or recommendation.",
            counted(int(signed_in.sum()), "session"),
            100 * signed_in.mean(),
        )


def _note_gaps(model: Model) -> None:
    """Tell the user which views are of pages that are not offered, have no name or no concept."""
    pages, views = model.sessions.pages, model.sessions.view_counts
    if (hidden := views[pages.noindex].sum() / views.sum()) > 0.5:
        notes.warning(
            "%.0f%% of the views are of pages marked noindex, which are never recommended. "
            "If `site=` is a test copy, give the published site instead.",
            100 * hidden,
        )
    is_automatic = model.stated.from_urls.all()
    if is_automatic and not model.site and (wordless := _wordless_share(model)) >= 0.25:
        notes.info(
            "%.0f%% of the public pages' views are of URLs with an id and no words, so topics and "
            "names say little of them. `site=` gives their titles and sections.",
            100 * wordless,
        )
    left = 0 if is_automatic else 1 - coverage(model.hierarchy).views
    if round(left, 3):
        notes.info(
            "%.1f%% of the views are of pages that no concept claims, which hang by their URLs. "
            "`semwum build-hierarchy --log` lists them.",
            100 * left,
        )


def _wordless_share(model: Model) -> float:
    """The share of the most viewed pages' views that go to a page with no name."""
    views = model.sessions.view_counts * model.sessions.pages.recommendable
    top, names = largest(views, 200), DisplayNames(model.hierarchy)
    wordless = [page for page in top.tolist() if not names.topic_of_page(page)]
    return float(views[wordless].sum() / max(int(views[top].sum()), 1))


def _nothing_kept(audit: Audit) -> str:
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in audit.dropped.items() if count)
    return (
        f"There is no session to mine: of {audit.lines:,} lines, none is a person's page view"
        f"{f' ({dropped})' if dropped else ''}. `semwum sessions --samples` shows dropped lines."
    )
