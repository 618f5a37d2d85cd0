"""The widget for a static site: its script, and each page's recommendations as JSON."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semwum.errors import SemwumError
from semwum.files import PathLike, replacing
from semwum.inputs import Texts
from semwum.model import Model
from semwum.progress import stage
from semwum.recommend import DEFAULT_METHOD, Goal
from semwum.web.links import PageLinks, href_of, most_viewed, read_titles
from semwum.web.rendering import asset

SCRIPT, DATA = "widget.js", "recommendations.json"


def page_recommendations(
    model: Model,
    *,
    top: int = 10,
    goal: Goal = "next",
    method: str = DEFAULT_METHOD,
    never: Sequence[str] = (),
    text: Texts | None = None,
    max_pages: int | None = None,
) -> dict[str, Any]:
    """What to offer on each public page, or on the `max_pages` most viewed; and on any other.

    `pages` holds each page's `href`, `title` and `links`. `links` and `popular` are places in it.
    """
    if max_pages is not None and max_pages < 1:
        raise SemwumError(f"Cannot export {max_pages} pages. Ask for 1 or more.")
    links = PageLinks(model.hierarchy, read_titles(text))
    sources = [url for url in most_viewed(model.sessions) if href_of(url)][:max_pages]
    places = {url: place for place, url in enumerate(sources)}

    def offered(*viewed: str) -> list[int]:
        found = model.recommend(viewed, top, goal, method, never=never)
        return [places.setdefault(r.page, len(places)) for r in found if links[r.page]["href"]]

    popular, lists = offered(), {}
    with stage("Recommending for each page", len(sources)) as advance:
        for url in sources:
            lists[url] = offered(url)
            advance(1)
    pages = [{**links[url], "links": lists.get(url, [])} for url in places]
    return {"pages": pages, "popular": popular}


def write_widget(model: Model, folder: PathLike, **options: Any) -> None:
    """Write the script and the JSON into a folder. The options are `page_recommendations`'s."""
    data = json.dumps(page_recommendations(model, **options), separators=(",", ":"))
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SemwumError(
            f"Cannot make the folder {folder}: {error.strerror}. Choose another."
        ) from error
    for name, content in ((DATA, data), (SCRIPT, asset(SCRIPT))):
        with replacing(Path(folder) / name) as file:
            file.write(content.encode())
