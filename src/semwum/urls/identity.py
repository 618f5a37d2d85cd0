"""Page identity: which spellings of a URL are one page."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from hashlib import blake2b
from posixpath import normpath
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote, unquote

from semwum.urls.parameters import ParameterPrior, parameter_prior

MAX_URL_BYTES = 8192

_ORIGIN = re.compile(r"(https?://)(?:[^/?#]*@)?([^/?#]*)", re.IGNORECASE)
_ORDINARY = re.compile(r"(?=/)(?:/(?!(?i:index|default)\.)[\w-][\w.,:+-]*+)*+/?", re.ASCII)
INDEX_FILE = re.compile(r"(?:index|default)\.(?:s?html?|php\d?|aspx?|jsp|cfm)", re.IGNORECASE)
_ESCAPED_BYTES = re.compile(r"(?i)(?:%[89a-f][\da-f])+")
_PATH_SESSION = re.compile(r"(?i:;(?:\w*sess\w*|sid)=[^/;]*)|/\((?:[A-Z]\([\w-]+\))+\)(?=[/;]|$)")
_PARAMETER = re.compile(r"(&(?:amp;)*|;(?=[\w.-]+=))")
# What keeps its escape: a character with a meaning there, an invisible one, an invalid byte.
IN_SEGMENT = re.compile(r"[%/?#;\s\x00-\x1f\x7f\udc80-\udcff]|^\((?=[A-Z]\()")
IN_QUERY = re.compile(r"[%&=#;+\s\x00-\x1f\x7f\udc80-\udcff]")


class Parameter(NamedTuple):
    """One query parameter of a page key."""

    name: str  # decoded, in lower case
    digest: int  # of its name and value
    prior: ParameterPrior


def page_key(url: str) -> str:
    """What all spellings of a page share: `/a`, `/a/` and `https://host/a/index.html` give `/a`.

    Case matters. A name that is no URL, such as `Checkout` or `C#`, is its own key.
    """
    if _ORDINARY.fullmatch(url):
        return url.rstrip("/") or "/"
    origin, path, query, route = _split(url)
    if not origin and not path.startswith("/"):
        return url.strip()
    path = normpath("/" + _plain_path(_PATH_SESSION.sub("", path)).lstrip("/"))
    segments = path.rstrip("/").split("/")
    while INDEX_FILE.fullmatch(segments[-1]):
        segments.pop()
    key = "/".join(segments) or "/"
    if query and (kept := {_plain_parameter(part) for part in _PARAMETER.split(query)[::2]} - {""}):
        key += "?" + "&".join(sorted(kept))
    return key + route


def shown_url(
    url: str, keep: Collection[str] = (), drop: Collection[str] = (), *, unlikely: bool = False
) -> str:
    """A URL as it was spelled, less what tracks or identifies a visitor.

    The parameters in `drop` go too. Those in `keep` stay: where `page_key` would leave one out,
    the first letter of its name is escaped, which is the same to a server and marks it as kept.
    With `unlikely`, so do the parameters that only seldom name a page.
    """

    def spelled(part: str) -> str:
        name = _parameter(part).name
        is_kept = name in keep or (unlikely and _parameter(part).prior == ParameterPrior.UNLIKELY)
        if is_kept and part[:1].isalnum() and not _plain_parameter(part):
            part = _escaped(part[0]) + part[1:]
        return part if name not in drop and _plain_parameter(part) else ""

    return url if _ORDINARY.fullmatch(url) else _respelled(url, spelled)


def without_parameters(url: str, is_dropped: Callable[[str], bool]) -> str:
    """A shown URL less the parameters with some names. It is quick, since no value is decoded."""
    return _respelled(url, lambda part: "" if is_dropped(_name(part)) else part)


def _respelled(url: str, spelled: Callable[[str], str]) -> str:
    """A URL with no session in its path, and each `name=value` as spelled, or left out if empty."""
    origin, path, query, route = _split(url)
    if not origin and not path.startswith("/"):
        return url.strip()
    path = _PATH_SESSION.sub("", path).replace("\\", "%5C")
    parts, shown = ["&", *_PARAMETER.split(query)], ""
    for separator, part in zip(parts[::2], map(spelled, parts[1::2]), strict=True):
        if part:
            shown += (separator[0] if shown else "?") + part
    url = f"{origin}/{path.lstrip('/')}{shown}{route}"  # a link to //a would lead to the host a
    return url[:-1] + _escaped(url[-1]) if url[-1].isspace() else url


def page_digest(url: str) -> int:
    """A 64-bit number for a page, the same for all its spellings, that does not give its URL.

    It is the sum of the digests of `page_parts`, so that a parameter can be taken out of it later.
    """
    path, parameters = page_parts(url)
    return (path + sum(parameter.digest for parameter in parameters)) % 2**64


def page_parts(url: str) -> tuple[int, list[Parameter]]:
    """The digest of a URL's page key without its query, and the parameters of that query."""
    key = page_key(url)
    if "?" not in key or not key.startswith("/"):
        return text_digest(key), []
    _, path, query, route = _split(key)
    return text_digest(path + route), [_parameter(part) for part in query.split("&")]


def readable(url: str) -> str:
    """A URL as a browser shows it. ASCII, the invisible and what is not UTF-8 stay escaped."""

    def decoded(escapes: re.Match[str]) -> str:
        try:
            text = bytes.fromhex(escapes[0].replace("%", "")).decode()
        except UnicodeDecodeError:
            return escapes[0]
        if text.isprintable():
            return text
        return "".join(one if one.isprintable() else _escaped(one) for one in text)

    return _ESCAPED_BYTES.sub(decoded, url)


def parameter_names(url: str) -> set[str]:
    """The names of all the query parameters of a URL, decoded and in lower case."""
    return {_name(part) for part in _PARAMETER.split(_split(url)[2])[::2] if part}


def text_digest(text: str) -> int:
    """A 64-bit BLAKE2 digest. Models store it, so it never changes."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _split(url: str) -> tuple[str, str, str, str]:
    """Origin, path, query, and the fragment if it is a single-page application's route."""
    url, origin = url.strip(), ""
    if not url.startswith("/") and (found := _ORIGIN.match(url)):
        url, origin = url[found.end() :], found[1] + found[2]
    url, _, fragment = url.partition("#")
    path, _, query = url.partition("?")
    route = _plain_path(fragment.partition("?")[0].rstrip("/")) if fragment else ""
    is_route = route.startswith(("/", "!/")) and "=" not in route
    return origin, path, query, f"#{route}" if is_route else ""


def _plain_path(path: str) -> str:
    return "/".join(plainest(segment, IN_SEGMENT) for segment in path.split("/"))


def _decoded(part: str) -> tuple[str, str | None]:
    """The name and value of a `name=value`, in their plainest spelling."""
    name, equals, value = part.replace("+", " ").partition("=")
    return plainest(name, IN_QUERY), plainest(value, IN_QUERY) if equals else None


def _name(part: str) -> str:
    return _parameter(part.partition("=")[0]).name


@lru_cache(4096)
def _parameter(part: str) -> Parameter:
    name, value = _decoded(part)
    return Parameter(name.lower(), text_digest(f"?{name}={value}"), parameter_prior(name, value))


@lru_cache(4096)
def _plain_parameter(part: str) -> str:
    """One `name=value` in its plainest spelling, or nothing if it does not name a page."""
    name, value = _decoded(part)
    ending = "" if value is None else f"={value}"
    if not name:
        return ""
    if _parameter(part).prior >= ParameterPrior.NEUTRAL:
        return name + ending
    is_marked = part.startswith("%") and name[0].isalnum()
    return _escaped(name[0]) + name[1:] + ending if is_marked else ""


def plainest(text: str, reserved: re.Pattern[str]) -> str:
    """A path's segment, or a parameter's name or value, with only what is `reserved` escaped."""
    decoded = normalize("NFC", unquote(text, errors="surrogateescape"))
    return reserved.sub(lambda found: _escaped(found[0]), decoded)


def _escaped(character: str) -> str:
    if character.isascii():
        return f"%{ord(character):02X}"
    return quote(character, errors="surrogateescape")
