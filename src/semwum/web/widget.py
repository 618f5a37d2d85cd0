"""The widget for a static site: its script, and each page's recommendations as JSON."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from semwum.errors import SemwumError
from semwum.files import PathLike, replacing
from semwum.inputs import Texts
from semwum.model import Model
from semwum.progress import stage
from semwum.recommend import DEFAULT_METHOD, Goal, Recommendation
from semwum.web.links import PageLinks, href_of, most_viewed, read_titles
from semwum.web.rendering import asset

SCRIPT, DATA = "widget.js", "recommendations.json"
_POPULAR_IN_A_LANGUAGE = 10


def write_widget(
    model: Model,
    folder: PathLike,
    *,
    top: int = 10,
    goal: Goal = "next",
    method: str = DEFAULT_METHOD,
    never: str | Sequence[str] = (),
    text: Texts | None = None,
    max_pages: int | None = None,
) -> None:
    """Write `widget.js` and `recommendations.json`, for a site with no server.

    Parameters
    ----------
    model
        A mined model.
    folder
        Where to write the two files. It is made if it is missing.
    top
        How many links to keep for each page.
    goal, method
        As for `Model.recommend`.
    never
        Globs of pages to keep out of the file, besides those that the model withholds.
    text
        The pages' text, whose first lines are titles for pages that the hierarchy gives none.
    max_pages
        Give lists to only this many of the most viewed pages. The others get popular pages.

    Returns
    -------
    None

    Examples
    --------
    >>> import semwum
    >>> from semwum.web.widget import write_widget
    >>> write_widget(semwum.load("site.semwum"), "public/semwum", top=8)
    """
    if max_pages is not None and max_pages < 1:
        raise SemwumError(f"Cannot export {max_pages} pages. Give `max_pages=` 1 or more.")
    model = model.withholding(never)
    sources = [url for url in most_viewed(model.sessions) if href_of(url)][:max_pages]
    links = PageLinks(model.hierarchy, read_titles(text))
    recommend = partial(model.recommend, top=top, goal=goal, method=method)
    lists = _link_lists(model, sources, links, recommend)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SemwumError(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another."
        ) from error
    for name, content in (
        (DATA, json.dumps(lists, separators=(",", ":"))),
        (SCRIPT, asset(SCRIPT)),
    ):
        with replacing(Path(folder) / name) as file:
            file.write(content.encode())


def _link_lists(
    model: Model,
    sources: list[str],
    links: PageLinks,
    recommend: Callable[[Sequence[str]], list[Recommendation]],
) -> dict[str, Any]:
    """What to offer on each of the `sources`, and on any other page.

    `pages` holds each page's `href`, `title` and `links`. `links` and `popular` are places in it.
    """
    places = {url: place for place, url in enumerate(sources)}

    def offered(*viewed: str) -> list[int]:
        found = [one.page for one in recommend(viewed) if links[one.page]["href"]]
        return [places.setdefault(url, len(places)) for url in found]

    popular, lists = offered(), {}
    with stage("Recommending for each page", len(sources)) as advance:
        for url in sources:
            lists[url] = offered(url)
            advance(1)
    pages = [{**links[url], "links": lists.get(url, [])} for url in places]
    for page, more in zip(pages, _versions(model, list(places)), strict=True):
        page |= more
    urls, by_language = list(places), defaultdict(list)
    for place, page in enumerate(pages):
        by_language[page.get("language")].append(place)
    for language, own in by_language.items():
        if language:  # the most viewed come first
            popular = list(dict.fromkeys(popular + own[:_POPULAR_IN_A_LANGUAGE]))
        for place, title in zip(own, links.titles([urls[place] for place in own]), strict=True):
            pages[place]["title"] = title
    return {"pages": pages, "popular": popular}


def _versions(model: Model, urls: list[str]) -> Iterator[dict[str, Any]]:
    """Each page's `language`, a `group` that it shares with its translations, and its `copies`.

    Those are the links whose canonical URL it is. What a page lacks is left out.
    """
    pages, copies = model.sessions.pages, defaultdict(list)
    for copy in model.site.pages if model.site and len(pages.aliases) else ():
        if copy.canonical and (href := href_of(copy.url)):
            copies[pages.find([copy.canonical])[0]].append(href)
    groups = {0: 0}
    for page in pages.find(urls).tolist():
        group = groups.setdefault(int(pages.translations[page]), len(groups))
        found = {"language": str(pages.languages[page]), "group": group, "copies": copies[page]}
        yield {name: value for name, value in found.items() if value}
