"""The widget for a static site: its script, and each page's recommendations as JSON."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike, replacing
from semwum.io.inputs import Texts
from semwum.model import Model
from semwum.recommend import DEFAULT_METHOD, Goal, Recommendation
from semwum.runtime.progress import stage
from semwum.web.links import Titles, href_of, most_viewed, read_titles, titles_with
from semwum.web.rendering import asset
from semwum.web.shards import SHARD_FOLDER, SHARD_NAME, widget_files

SCRIPT, RECORD = "widget.js", "record.json"
_POPULAR_IN_A_LANGUAGE = 10


def write_widget(
    model: Model,
    folder: PathLike,
    *,
    top: int = 10,
    goal: Goal = "next",
    method: str = DEFAULT_METHOD,
    never: str | Sequence[str] = (),
    only: str | Sequence[str] = (),
    text: Texts | None = None,
    max_pages: int | None = None,
) -> None:
    """Write `widget.js` and each page's recommendations, for a site with no server.

    Parameters
    ----------
    model
        A mined model.
    folder
        Where to write the files. It is made if it is missing, and an earlier export is replaced.
    top
        How many links to keep for each page.
    goal, method, only
        As for `Model.recommend`.
    never
        Globs of pages to keep out of the files, besides those that the model withholds.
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
    hrefs = {url: href for url in most_viewed(model.sessions) if (href := href_of(url))}
    rows = {url: row for row, url in enumerate(hrefs)}
    sources = list(hrefs)[:max_pages]
    links = _links(model.recommend_each(sources, top, goal, method, only=only), len(sources), rows)
    pages = _described(model, hrefs, titles_with(model, read_titles(text)))
    fallback = model.recommend([], top, goal, method, only=only)
    popular = [rows[one.page] for one in fallback if one.page in rows]
    by_language = pages.with_row_index().drop_nulls("language").group_by("language")
    if not only:
        popular += by_language.head(_POPULAR_IN_A_LANGUAGE)["index"].sort().to_list()
    _write(Path(folder), widget_files(pages, links, list(dict.fromkeys(popular))))


def _links(lists: Iterable[list[Recommendation]], count: int, rows: dict[str, int]) -> pl.DataFrame:
    """The `page`, `target` and `evidence` of each link of `count` lists to a page among `rows`."""
    lengths, targets, evidence = [], list[int | None](), list[str]()
    # The products are small, so more threads would mostly wait for each other.
    with stage("Recommending for each page", count) as advance, threadpool_limits(1):
        for found in lists:
            lengths.append(len(found))
            targets += [rows.get(one.page) for one in found]
            evidence += [one.evidence for one in found]
            advance(1)
    columns = [np.arange(count).repeat(lengths), targets, evidence]
    schema = {"page": pl.UInt32(), "target": pl.UInt32(), "evidence": pl.String()}
    return pl.DataFrame(columns, schema, orient="col").drop_nulls()


def _write(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    """Replace each file in turn, and then remove the shards of earlier exports."""
    written = set()
    try:
        for name, content in chain([(SCRIPT, asset(SCRIPT)), (RECORD, "{}")], files):
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, sync=path.parent == folder) as file:  # shards are thousands
                file.write(content.encode())
            written.add(path)
        for path in folder.glob(f"{SHARD_FOLDER}/*"):
            if SHARD_NAME.fullmatch(path.name) and path not in written:
                path.unlink()
    except OSError as error:
        raise SemwumError(
            f"Cannot write in the folder {folder}: {error.strerror}. Choose another."
        ) from error


def _described(model: Model, hrefs: dict[str, str], titles_of: Titles) -> pl.DataFrame:
    """The `title` and `href` of each page of `hrefs`, and what it has of the following.

    They are its `language`, a `group` that it shares with its translations, and its `copies`, the
    links whose canonical URL it is, and its lower-case spelling if the server takes that.
    """
    pages, copies = model.sessions.pages, defaultdict(list)
    for copy in model.site.pages if model.site and len(pages.aliases) else ():
        if copy.canonical and (href := href_of(copy.url)):
            copies[pages.find([copy.canonical])[0]].append(href)
    at = pages.find(urls := list(hrefs))
    # A model knows other spellings only as digests, so the usual one is tried.
    for page, url in zip(at.tolist(), urls if len(pages.aliases) else (), strict=False):
        is_alias = url != url.lower() and pages.find([url.lower()])[0] == page
        if is_alias and (href := href_of(url.lower())):
            copies[page].append(href)
    languages, groups = (
        pl.Series(pages.languages[at], dtype=pl.String),
        pl.Series(pages.translations[at]),
    )
    titles = pl.Series(dtype=pl.String).clear(len(urls))
    for language in languages.unique():
        own = (languages == language).arg_true()
        titles.scatter(own, titles_of([urls[row] for row in own]))
    columns = {
        "title": titles,
        "href": pl.Series(list(hrefs.values()), dtype=pl.String),
        "language": languages.replace("", None),
        "group": groups.set(groups == 0, None).rank("dense"),
        "copies": pl.Series([copies.get(page) for page in at.tolist()], dtype=pl.List(pl.String)),
    }
    return pl.DataFrame(columns)
