"""The URLs at which a folder's files are served, which the log shows better than any rule."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from semwum.content.site import SitePage
from semwum.sessions import UNKNOWN, Pages
from semwum.urls import page_key

_SOURCE = re.compile(r"\.(?:md|markdown|mdx)$", re.IGNORECASE)
_ENDING = re.compile(r"\.(?:md|markdown|mdx|x?html?)$", re.IGNORECASE)
_INDEX = re.compile(r"/(?:_?index|readme)$", re.IGNORECASE)
_SORTING_PREFIX = re.compile(r"^\d+(?:-\d\d-\d\d)?[-_]")


class _Mount(NamedTuple):
    """A subfolder, the path at which it is served, and how its pages' URLs end."""

    folder: str
    path: str
    ending: str | None  # None for that of the file

    def url(self, place: str) -> str:
        inner = place.removeprefix(self.folder) if place.startswith(f"{self.folder}/") else place
        if not (found := _ENDING.search(inner)):  # its front matter stated it
            return self.path + inner
        if (stem := _stem(inner)) != inner[: found.start()]:
            return f"{self.path}{stem}/"
        usual = "/" if _SOURCE.search(inner) else found[0]
        return self.path + stem + (usual if self.ending is None else self.ending)


def served_pages(files: Sequence[tuple[str, SitePage]], viewed: Pages) -> list[SitePage]:
    """The pages of some files, by their places in a folder, at the URLs that serve them.

    A Markdown page that nobody viewed is not `listed` if its URL can only be guessed.
    """
    public = [url for url, shown in zip(viewed.urls, viewed.public, strict=True) if shown]
    files = _without_default_language(files, public)
    mount = _commonest_mount([page.url for _, page in files], public)
    urls: dict[str, str] = {}
    for place, page in files:
        options = [
            mount._replace(ending=e).url(page.url) for e in (mount.ending, None, "/", ".html")
        ]
        seen = viewed.find(dict.fromkeys(options)) != UNKNOWN
        if seen.any():
            urls[place] = list(dict.fromkeys(options))[seen.argmax()]

    taken = set(map(page_key, urls.values()))
    sources = {place: p.url for place, p in files if place not in urls and _SOURCE.search(place)}
    by_slug = _matched_by_slug(sources, (url for url in public if page_key(url) not in taken))
    irregular = {_section(place) for place in by_slug}
    urls |= by_slug

    pages, targets = [], {}
    for place, page in files:
        is_outside = not place.startswith(f"{mount.folder}/")
        is_guess = place not in urls and (
            is_outside or (_section(place) in irregular and bool(_SOURCE.search(page.url)))
        )
        pages.append(replace(page, url=urls.get(place) or mount.url(page.url), listed=not is_guess))
        targets[page_key(place)] = pages[-1].url
    if all(page_key(url) == key for key, url in targets.items()):
        return pages
    return [
        page.relinked(lambda url: url if "://" in url else targets.get(page_key(url), url))
        for page in pages
    ]


def _without_default_language(
    files: Sequence[tuple[str, SitePage]], urls: Sequence[str]
) -> Sequence[tuple[str, SitePage]]:
    """Of `tea.en.md` and `tea.de.md`, one is served with no language in its URL."""
    named = {place: p for place, p in files if place.lower().endswith(f".{p.language}.md")}
    bare = {place: page.url.replace(f"/{page.language}/", "/", 1) for place, page in named.items()}
    unseen = Counter(page.language for page in named.values())
    unseen = Counter(
        {tag: n for tag, n in unseen.items() if not any(f"/{tag}/" in u for u in urls)}
    )
    if not unseen or not set(bare.values()).isdisjoint(page.url for _, page in files):
        return files
    default = "en" if "en" in unseen else unseen.most_common(1)[0][0]
    return [
        (
            place,
            replace(page, url=bare[place]) if place in bare and page.language == default else page,
        )
        for place, page in files
    ]


def _commonest_mount(places: Sequence[str], urls: Iterable[str]) -> _Mount:
    """The mount that explains most of the URLs. Of equals, the plainest."""
    files = defaultdict(list)
    for place in places:
        for folder, rest in _splits(_stem(place)):
            files[rest].append((folder, place))
    votes: Counter[tuple[str, str]] = Counter()
    endings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for url in (re.sub(r"^https?://[^/]*", "", url) for url in urls):
        ending = found[0] if (found := _ENDING.search(url)) else "/" * url.endswith("/")
        for path, rest in _splits(_stem(url)):
            for folder, place in files.get(rest, ()):
                votes[folder, path] += 1
                if _ENDING.search(place) and not _INDEX.search(_ENDING.sub("", place)):
                    endings[folder, path][ending] += 1
    is_hugo = any(place.startswith("/content/") and _SOURCE.search(place) for place in places)
    usual = ("/content" if is_hugo else "", "")
    best = max(votes, key=lambda pair: (votes[pair], -len("".join(pair)), pair), default=usual)
    if votes[best] < max(2 * votes[usual], min(2, len(places))):  # a few like names are chance
        best = usual
    return _Mount(*best, endings[best].most_common(1)[0][0] if endings[best] else None)


def _matched_by_slug(places: dict[str, str], urls: Iterable[str]) -> dict[str, str]:
    """For permalinks of any pattern: the URL that alone ends in a name that one file alone has."""
    by_slug = defaultdict(list)
    for url in urls:
        by_slug[_slug(url)].append(url)
    slugs = {place: _slug(url) for place, url in places.items()}
    uses = Counter(slugs.values())
    return {
        place: by_slug[slug][0]
        for place, slug in slugs.items()
        if slug and uses[slug] == len(by_slug[slug]) == 1
        if not re.search(r"/(?:tags?|categor\w+|author)/", by_slug[slug][0])
    }


def _stem(url: str) -> str:
    return _INDEX.sub("", _ENDING.sub("", url)).rstrip("/")


def _slug(url: str) -> str:
    name = _stem(url).rpartition("/")[2].lower().replace("%20", "-")
    return _SORTING_PREFIX.sub("", name)


def _section(place: str) -> str:
    return _stem(place).rpartition("/")[0]


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """A path cut in two before each of its first few slashes."""
    for slash in list(re.finditer("/", path))[:5]:
        yield path[: slash.start()], path[slash.start() :]
