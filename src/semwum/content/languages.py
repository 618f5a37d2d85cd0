"""Which language each page is in, and which pages are translations of one another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semwum.content.site import Site
from semwum.urls import page_key

DEFAULT = "default"  # the language of unmarked pages that have marked twins

_ISO_639_1 = """
    af am ar as az be bg bn bo br bs ca cs cy da de dz el en eo es et eu fa fi fo fr fy ga gd gl gu
    ha he hi hr ht hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn mr ms
    mt my nb ne nl nn no oc or pa pl ps pt rm ro ru rw sd se si sk sl so sq sr sv sw ta te tg th ti
    tk tl tr tt ug uk ur uz vi wo xh yi yo zh zu
"""
_COUNTRIES = "cn cz dk gr jp kr tw ua"  # which sites often write for their languages
LANGUAGE_CODE = re.compile(
    rf"(?:{'|'.join((_ISO_639_1 + _COUNTRIES).split())})(?:[-_](?:[a-z]{{2}}|han[st]|419))?", re.I
)
_SELDOM_WORDS = {"en", "de", "fr", "es", "pt", "nl", "sv", "ru", "ja", "zh", "ko"}
_OFTEN_WORDS = {"am", "as", "be", "hr", "id", "is", "ml", "my", "or", "ps", "so"}
_MARKS = {  # each has the mark as its group, and leaves the unmarked URL when it is taken out
    "parameter": re.compile(r"(?<=[?&])(?:lang|language|locale|hl|lng)=([^&]+)&?", re.I),
    "ending": re.compile(r"\.([\w-]{2,7})(?=\.html?$)|(?<=\.html)\.([\w-]{2,7})$"),
}
_SEGMENT = re.compile(r"/([^/?]+)")
_DEPTH = 3  # of the folders that may name a language
_TWINS, _TWIN_SHARE = 2, 0.3  # of the pages under the smaller of two marks


class Mark(NamedTuple):
    """A part of a URL that may name a language."""

    slot: str  # the folder that it is in, "parameter" or "ending"
    value: str
    rest: str  # the page key without it


def marks(url: str) -> Iterator[Mark]:
    key = page_key(url)
    if not key.startswith("/"):
        return
    for found in list(_SEGMENT.finditer(key.partition("?")[0]))[:_DEPTH]:
        before, after = key[: found.start()], key[found.end() :]
        rest = before + after
        yield Mark(f"{before}/", _tag(found[1]), rest if rest.startswith("/") else f"/{rest}")
    for slot, pattern in _MARKS.items():
        if mark := pattern.search(key):
            rest = page_key(key[: mark.start()] + key[mark.end() :])
            yield Mark(slot, _tag(mark[mark.lastindex or 1]), rest)


def page_languages(urls: Sequence[str], site: Site | None) -> tuple[list[str], list[str]]:
    """Each page's language, and a name that it shares with its translations; or "" for either.

    On a site in one language, no page has any.
    """
    languages, groups = _from_urls(urls)
    if site:
        pages = [site.get(url) if url else None for url in urls]
        languages = _reconciled(languages, [page.language if page else "" for page in pages])
        groups = _joined(urls, groups, [page.translations if page else () for page in pages])
    # `en` and `en-us` are one language, unless the site has a page in both.
    variants = defaultdict(set)
    for tag, group in zip(languages, groups, strict=True):
        variants[group, _base(tag)].add(tag)
    regional = {base for (group, base), tags in variants.items() if group and len(tags) > 1}
    languages = [tag if _base(tag) in regional else _base(tag) for tag in languages]
    return languages if len(set(languages) - {""}) > 1 else [""] * len(urls), groups


def _reconciled(marked: list[str], stated: list[str]) -> list[str]:
    """The languages that the pages state, unless those fail to tell the URLs' marks apart.

    A template may state one language for every translation.
    """
    pairs = list(zip(marked, stated, strict=True))
    commonest = Counter(pair for pair in pairs if all(pair)).most_common()
    meaning = {mark: tag for (mark, tag), _ in reversed(commonest)}
    if len(set(meaning.values())) == len(meaning) and len(set(stated) - {""}) > 1:
        return [tag or meaning.get(mark, mark) for mark, tag in pairs]
    return [meaning.get(mark, mark) if mark == DEFAULT else mark for mark in marked]


def _from_urls(urls: Sequence[str]) -> tuple[list[str], list[str]]:
    languages, groups = [""] * len(urls), [""] * len(urls)
    if not any(map(LANGUAGE_CODE.fullmatch, set(re.split(r"[/=&?.\n]", "\n".join(urls))))):
        return languages, groups
    keys, found = [page_key(url) for url in urls], [list(marks(url)) for url in urls]
    slots: dict[str, list[tuple[str, Mark]]] = defaultdict(list)
    for key, own in zip(keys, found, strict=True):
        for mark in own:
            slots[mark.slot].append((key, mark))
    shown: set[tuple[str, str]] = set()
    defaults: set[str] = set()  # the unmarked pages beside marked twins
    for slot, held in slots.items():
        if not (marked := {key for key, mark in held if LANGUAGE_CODE.fullmatch(mark.value)}):
            continue
        rests = defaultdict(set)
        for _, mark in held:
            rests[mark.value].add(mark.rest)
        is_folder = slot.startswith("/")
        around = {page_key(slot), *(key for key, _ in held)} if is_folder else set(keys) - {""}
        unmarked = around - marked
        named = _languages_among(slot, rests, unmarked)
        shown.update((slot, code) for code in named)
        if any(_are_twins(rests[code], unmarked, slot) for code in named):
            defaults |= unmarked
    for at, own in enumerate(found):
        for mark in own:
            if (mark.slot, mark.value) in shown:
                languages[at], groups[at] = mark.value, mark.rest
    twinned = set(groups) - {""}
    for at, key in enumerate(keys):
        if not languages[at]:
            languages[at] = DEFAULT if key in defaults else ""
            groups[at] = key if key in twinned else ""
    return languages, groups


def _languages_among(slot: str, rests: dict[str, set[str]], unmarked: set[str]) -> set[str]:
    """Which of the values in one slot are languages, given the pages under each."""
    codes = {value: pages for value, pages in rests.items() if LANGUAGE_CODE.fullmatch(value)}
    if slot == "parameter":  # not if it is `?lang=python` as often
        return set(codes) if 2 * len(codes) > len(rests) else set()
    folders = {code for code, pages in codes.items() if slot == "/" or pages != {page_key(slot)}}
    clear, sure = {code for code in folders if _base(code) in _SELDOM_WORDS}, set()
    if len(clear) > 1 and "en" in map(_base, clear):  # whose paths may be translated too
        sure = folders - _OFTEN_WORDS if len(clear) > 2 else set(clear)
    words = [pages for value, pages in rests.items() if value not in codes]
    for code, pages in codes.items():
        others = [unmarked, *(codes[other] for other in codes if other != code)]
        # /it/ and /hr/ are departments if /sales/ has the same pages.
        is_section = code not in clear and any(_are_twins(pages, one, slot) for one in words)
        if not is_section and any(_are_twins(pages, other, slot) for other in others):
            sure.add(code)
    return sure


def _are_twins(pages: set[str], others: set[str], slot: str) -> bool:
    """Whether two sets of pages have much the same paths. Each folder has an index page."""
    twins = len((pages & others) - {page_key(slot)})
    return twins >= max(_TWINS, _TWIN_SHARE * min(len(pages), len(others)))


def _joined(urls: Sequence[str], groups: list[str], named: list[tuple[str, ...]]) -> list[str]:
    """The groups, merged where a page names another as its translation."""
    keys = [page_key(url) for url in urls]
    own = {key: group or key for key, group in zip(keys, groups, strict=True)}
    merged: dict[str, str] = {}

    def root(name: str) -> str:
        while merged.setdefault(name, name) != name:
            name = merged[name]
        return name

    for key, translations in zip(keys, named, strict=True):
        for other in filter(own.__contains__, map(page_key, translations)):
            first, second = sorted((root(own[key]), root(own[other])))
            merged[second] = first
    return [
        root(own[k]) if g or own[k] in merged else "" for k, g in zip(keys, groups, strict=True)
    ]


def language_of_unknown(url: str, languages: set[str]) -> str:
    """Which of a site's languages a URL names, if the model does not know its page."""
    named = [mark.value for mark in marks(url) if LANGUAGE_CODE.fullmatch(mark.value)]
    return next((tag for code in named for tag in (code, _base(code)) if tag in languages), "")


def _tag(value: str) -> str:
    return value.lower().replace("_", "-")


def _base(tag: str) -> str:
    return tag.partition("-")[0]
