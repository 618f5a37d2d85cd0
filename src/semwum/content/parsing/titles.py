"""Pages' titles, less the site's name, which the titles of many pages begin or end with."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from semwum.content.site import SitePage

_SEPARATOR = re.compile(r"(\s+(?:[|—–·•»«›/~-]|::|--)\s+|\s*[|｜]\s*|:\s+)")
_SITE_WIDE = 0.5  # of a language's pages: a part that so many titles share is the site's name
_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]")
_NO_TITLE = {"<no title>", "untitled", "untitled document"}
_LONGEST = 200


def short_titles(pages: Sequence[SitePage]) -> list[str]:
    """Each page's title. One that has a `title` and no `full_title` keeps it."""
    titles = [page.title or page.heading for page in pages]
    by_language = defaultdict(list)  # a site's name may be translated
    for at, page in enumerate(pages):
        if page.full_title:
            by_language[page.language].append(at)
    common = _site_names([page for page in pages if page.full_title])
    for places in by_language.values():
        group = [pages[at] for at in places]
        names = common | _site_names(group)
        short = [_without(names | {page.site_name}, page) for page in group]
        uses = Counter(short)
        headings = Counter(zip(short, (page.heading for page in group), strict=True))
        for at, page, title in zip(places, group, short, strict=True):
            is_shared = uses[title] > max(headings[title, page.heading], 2)
            titles[at] = page.heading if page.heading and is_shared and page.url != "/" else title
    titles = [_CONTROL.sub("", title) for title in titles]
    return ["" if title.lower() in _NO_TITLE else title[:_LONGEST] for title in titles]


def _site_names(pages: Sequence[SitePage]) -> set[str]:
    """The first or last parts that most of the different titles have, layer by layer."""
    names: set[str] = set()
    titles = [_SEPARATOR.split(title)[::2] for title in {page.full_title for page in pages}]
    least = max(_SITE_WIDE * len(titles), 2)
    while True:
        rests = [[part for part in parts if part not in names] for parts in titles]
        ends = Counter(end for parts in rests if len(parts) > 1 for end in {parts[0], parts[-1]})
        ends.update(parts[0] for parts in rests if len(parts) == 1 and parts[0] in ends)
        name, count = ends.most_common(1)[0] if ends else ("", 0)
        if count < least or (names and count < 0.9 * len(titles)):
            return names
        names.add(name)


def _without(names: set[str], page: SitePage) -> str:
    parts = _SEPARATOR.split(page.full_title)  # with the separators between them
    if page.url == "/" and parts[0] in names and parts[-1] not in names:  # a name and a motto
        return parts[0]
    while len(parts) > 1 and names.intersection((parts[0], parts[-1])):
        parts = parts[:-2] if parts[-1] in names else parts[2:]
    title = "".join(parts)
    if page.site_name and title != page.site_name:  # a name with a separator of its own
        title = re.sub(rf"{_SEPARATOR.pattern}{re.escape(page.site_name)}$", "", title)
    # What follows the heading after a bar, as in `Sencha | Green teas`, is a section or a name.
    rest = title.removeprefix(page.heading)
    return page.heading if page.heading and re.match(r"\s*[|｜]", rest) and rest != title else title
