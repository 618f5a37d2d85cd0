"""Reading one Markdown page with front matter, as Hugo, Jekyll, MkDocs and Docusaurus do."""

import re
import tomllib
from dataclasses import replace
from datetime import date
from json import JSONDecoder
from pathlib import PurePosixPath
from typing import Any

import yaml
from markdown_it import MarkdownIt

from semwum.content.languages import LANGUAGE_CODE
from semwum.content.parsing.html import language_tag, read_html, resolved, robot_rules
from semwum.content.parsing.markup_topics import one_line, topic_path
from semwum.content.site import SitePage
from semwum.core.errors import SemwumError

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.S | re.M)
_TEMPLATE_TAG = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|^(?:import .* from|export const) .*", re.M)
_DATED_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(.+)")
_TRANSLATED_NAME = re.compile(rf"((?:/content)?)(/.*)\.({LANGUAGE_CODE.pattern})(\.md)", re.I)
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_YAML = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # all is text, so `lang: no` is Norwegian
_RENDERER = MarkdownIt("commonmark").enable("table")


def read_markdown(text: str, place: str) -> SitePage | None:
    """The page of a file at `place` in a site's folder, or None for a draft.

    `url` is the one that the front matter states, or else `place`. Links stay as places.
    """
    matter, body = _split(re.sub(r"\r\n?", "\n", text), place)
    taxonomies = matter.get("taxonomies")  # Zola's
    matter |= taxonomies if isinstance(taxonomies, dict) else {}

    def first(*names: str) -> str:
        found = (matter.get(name) for name in names)
        return next((one_line(str(x)) for x in found if x != "" and _is_scalar(x)), "")

    dated = _DATED_NAME.fullmatch(PurePosixPath(place).stem)
    day = first("publishdate", "pubdate", "date") or (dated[1] if dated else "")
    if (
        any(first(name).lower() not in ("", *_FALSE) for name in ("draft", "private", "headless"))
        or first("published").lower() in _FALSE
        or first("status").lower() in ("draft", "private")
        or (re.match(r"\d{4}-\d\d-\d\d", day) and day[:10] > date.today().isoformat())
    ):
        return None
    page = read_html(_RENDERER.render(_TEMPLATE_TAG.sub(" ", body)), place)
    # Jekyll reads `tags: a b` as two, and the others as one.
    separator = r"[,\s]" if "/_posts/" in place else ","
    names = {
        kind: [
            name for key in keys for name in _names(matter.get(key), separator * (key[-1] == "s"))
        ]
        for kind, keys in {
            "categories": ("categories", "category"),
            "tags": ("tags", "tag"),
        }.items()
    }
    language, url = language_tag(first("lang", "language", "locale")), place
    if found := _TRANSLATED_NAME.fullmatch(place):  # Hugo serves tea.de.md at /de/tea/
        language = language or language_tag(found[3])
        url = f"{found[1]}/{found[3].lower()}{found[2]}{found[4]}"
    elif dated and "/_posts/" in place:  # Jekyll's default
        folders = [name.lower() for name in names["categories"] if name]
        url = "/".join(["", *folders, *day[:10].split("-"), f"{dated[2]}.md"])
    return replace(
        page,
        url=_stated_url(first("permalink", "url"), first("slug"), resolved("/", url)),
        title=first("title") or page.heading,
        text=one_line(f"{first('description', 'summary')} {page.text}"),
        canonical=resolved("/", link) if (link := first("canonical", "canonical_url")) else "",
        language=language,
        is_source=True,
        noindex=first("noindex").lower() in _TRUE
        or first("unlisted").lower() in _TRUE
        or "noindex" in robot_rules(_names(matter.get("robots"), "")),
        categories=tuple(dict.fromkeys(filter(None, map(topic_path, names["categories"])))),
        tags=tuple(dict.fromkeys(part for tag in names["tags"] for part in topic_path(tag)[-1:])),
    )


def _split(text: str, place: str) -> tuple[dict[str, Any], str]:
    """The front matter, in YAML, TOML or JSON and with its keys in lower case, and the rest."""
    matter: Any = {}
    end = 0
    try:
        if found := _FRONT_MATTER.match(text):
            is_toml, end = found[1] == "+++", found.end()
            matter = tomllib.loads(found[2]) if is_toml else yaml.load(found[2], _YAML)
        elif re.match(r'\{\s*"', text):
            matter, end = JSONDecoder().raw_decode(text)
    except (ValueError, yaml.YAMLError) as error:
        cause = one_line(str(error)).replace(' in "<unicode string>",', " at")[:200]
        raise SemwumError(
            f"The front matter of {place.lstrip('/')} is not valid: {cause}. Correct it."
        ) from error
    if not isinstance(matter, dict):  # nothing, or prose between two rules
        return {}, text
    return {str(key).lower(): value for key, value in matter.items()}, text[end:]


def _stated_url(url: str, slug: str, place: str) -> str:
    if url and ":" not in url and "{" not in url and url.lower() not in _FALSE:  # no template
        return resolved("/", url)
    if slug.startswith("/"):
        return resolved("/", slug)
    file = PurePosixPath(place)
    if not slug:
        return place
    folder = file.parent.parent if file.stem in ("index", "_index") else file.parent
    return resolved("/", str(folder / f"{slug.strip('/')}{file.suffix}"))


def _is_scalar(value: object) -> bool:
    return value is not None and not isinstance(value, list | dict)


def _names(value: object, separator: str) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value if _is_scalar(item)]
    if not _is_scalar(value):
        return []
    return re.split(separator, str(value)) if separator else [str(value)]
