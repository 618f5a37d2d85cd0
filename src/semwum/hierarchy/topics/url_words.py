"""What a URL says of its page's topic: its words, less dates, ids, page numbers and languages."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from semwum.content import LANGUAGE_CODE
from semwum.urls import page_key


def _any_of(words: str) -> str:
    return "|".join(words.split())


_MONTH = _any_of(
    """jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)?
    sep(?:t|tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)?"""
)
# Codes of languages and countries, less those that are commoner as topics.
_LOCALE = re.compile(rf"(?!(?:as|be|la|my|or|ps|so|ug)$)(?:{LANGUAGE_CODE.pattern})|us|gb", re.I)
_OTHER_FORM = re.compile(r"m|mobile|amp|print|(?:comment-)?page[-_]\d+", re.I)  # of the same page
_PAGE_NUMBER = re.compile(r"/(?:page|seite|pagina)/\d+(?=/|$)", re.I)
_ENDING = re.compile(
    r"(?:\.(?:[sx]?html?|php\d?|aspx?|jsp|cfm|cgi|pl|do|md|txt|pdf))+(?=$|\?)", re.I
)
_DATE = re.compile(
    rf"(?:19|20)\d\d[-_.](?:\d\d?|{_MONTH})(?:[-_.]\d\d?)?|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d"
    rf"|(?:\d\d?[-_.])?(?:{_MONTH})[-_.]?(?:19|20)\d\d",
    re.I,
)
_ID = re.compile(
    r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{7,}"  # UUIDs and hashes
    r"|[a-z]{0,3}\d{4,}[a-z\d]*|(?:[a-z]*\d+[a-z]+\d|\d+[a-z]+\d)[a-z\d]{3,}",  # 33487, B07XJ8C8F5
    re.I,
)
_DATE_OR_ID = re.compile(rf"(?<![^\W_])(?:{_DATE.pattern}|{_ID.pattern})(?![^\W_])|^\d+:", re.I)
_NUMBERED = re.compile(r"(?:[a-z]?\d+[\W_]*)+", re.I)  # 04, v2, 3.11, b113,p62
_SPOKEN = re.compile(r"(?i:[a-z]{4})|[a-z][aeiou][a-z]")  # a word, and not initials
# Directories and values that say how a site is built, not what a page is about.
_STRUCTURE = re.compile(
    _any_of(
        rf"""index default main home frontpage cgi-bin htbin cgi bin html? php static public www web
        site sites app pages? content node items? entry id view show details? display list browse
        (?:sub-?)?categor(?:y|ies) sub cat tags? labels? topics? archives? collections? wiki dp
        latest stable current true false yes none null all {_MONTH}"""
    ),
    re.I,
)
_HOME = re.compile(_any_of("index default main home frontpage content html? php www"), re.I)
# Words of a route that say what its script does, as in `show-product` and `news_details`.
_ROUTE_WORDS = re.compile(r"^(?:show|view|index)[-_](?=[^-_]{4,}$)|^([^-_]{4,})[-_]details?$", re.I)
# Parameters whose values choose a form of the page, or are a visitor's own words.
_FORM_PARAMETER = re.compile(
    _any_of(
        """lang language locale hl format tmpl template layout print output mode sort order dir
        currency paged pg start limitstart limit offset q s query search keywords? term"""
    ),
    re.I,
)
_KIND = re.compile(
    r"images?|movies?|videos?|sounds?|photos?|news|docs?|documentation|files|downloads?|info"
    r"|reviews|examples|reference|api|faq|overview|misc|other",
    re.I,
)
_CODE = r"[b-df-hj-np-tv-xz]{2,5}(?:-?\d+)?|\d+-[a-z]"  # ksc, cs101, sts-71, 51-l
_WORD = re.compile(rf"(?!vs\b)({_CODE}|[ivx]{{2,4}}|api|faq|seo|ui|url)(?![^\s_+-])|([^\s_+-]+)")
_CACHED = 4096  # URLs, and parts of URLs: several steps ask for the same ones


@dataclass(frozen=True, slots=True)
class UrlWords:
    """The parts of a URL that have words, as people would write them."""

    path: tuple[str, ...]  # of its segments
    query: tuple[str, ...]  # of its parameters' values
    identity: tuple[str, ...]  # shared by a page's translations, mobile forms and further pages
    is_named: bool  # whether words tell it from its neighbours, where others have only an id
    is_home: bool  # whether it is the home page, in any language or form

    @classmethod
    @lru_cache(_CACHED)
    def of(cls, url: str) -> "UrlWords":
        path, _, query = page_key(url).partition("?")
        segments = [without_ending(unquote(s)) for s in _PAGE_NUMBER.sub("", path).split("/") if s]
        segments = [
            segment
            for at, segment in enumerate(segments)
            if not _OTHER_FORM.fullmatch(segment) and not (at < 2 and _LOCALE.fullmatch(segment))
        ]
        values = [
            (value or name).removeprefix("com_")  # as Joomla begins every component's name
            for name, value in parse_qsl(query, keep_blank_values=True)
            if not _FORM_PARAMETER.fullmatch(name) and not (name == "page" and value.isdigit())
        ]
        identity = [part for part in segments + values if not is_structure(part)]
        own = [part for part in values if part in identity] or identity[-1:]
        ids = [part for part in own if not _topic(part)]
        is_named = bool(own) and (not ids or any(re.match(r"\d+[:-]\D", part) for part in values))
        path_words, query_words = (tuple(filter(None, map(_topic, p))) for p in (segments, values))
        is_home = all(map(_HOME.fullmatch, segments + values))
        return cls(path_words, query_words, tuple(identity), is_named, is_home)


def without_ending(url: str) -> str:
    """A URL, or a part of one, without an ending such as `.html`."""
    return _ENDING.sub("", url)


def slug_in_words(slug: str) -> str:
    """`sts-71_press-kit` as `STS-71 press kit`."""
    text = " ".join(code.upper() or word for code, word in _WORD.findall(slug))
    return text[:1].upper() + text[1:]


def is_kind_of_content(name: str) -> bool:
    """Whether a name, such as `Images`, says little without the section that it is in."""
    return bool(_KIND.fullmatch(name))


@lru_cache(_CACHED)
def is_structure(part: str) -> bool:
    """Whether a directory, such as `wiki`, says how a site is built and not what it is about."""
    return bool(_STRUCTURE.fullmatch(part))


@lru_cache(_CACHED)
def _topic(part: str) -> str:
    """A decoded segment or value in words, or "" if it says nothing of a topic."""
    rest, ids = _DATE_OR_ID.subn("", part)
    rest = re.sub(r"\(\)|(?<=\()[\s_-]+|[\s_-]+(?=\))", "", rest)  # what is left of (1933_film)
    plain = re.sub(r"[=&?/]", " ", rest).strip("-_.,:;~ ")
    if not any(map(str.isalpha, plain)) or _NUMBERED.fullmatch(plain):
        return ""
    if plain.isascii() and (len(plain) < 2 or (ids and not _SPOKEN.search(plain))):
        return ""  # a lone letter, or the rest of an id such as IMG-20240
    plain = _ROUTE_WORDS.sub(r"\1", plain)
    return "" if is_structure(plain) else slug_in_words(plain)
