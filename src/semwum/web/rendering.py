"""Rendering templates as self-contained HTML pages, which may run only their own scripts."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from hashlib import sha256
from importlib.resources import files
from itertools import cycle
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from semwum import __version__
from semwum.core.wording import counted
from semwum.urls import readable


def asset(name: str) -> str:
    """The text of a file in `static/`."""
    return (files("semwum.web") / "static" / name).read_text("utf-8")


def percent(share: float) -> str:
    """`4.2%` or `42%`. A share is never rounded to none or to all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.995 <= share < 1 else f"{share:.0%}"


def times(ratio: float) -> str:
    """A ratio with a multiplication sign, and with one decimal if it is under 10."""
    return f"{ratio:,.0f}×" if ratio >= 9.95 else f"{ratio:.1f}×"


def breakable(url: str) -> Markup:
    """Escaped text that may wrap after a slash, before an underscore, and before a host's dots."""
    marks = "_" if "/" in url else "._"
    return Markup("<wbr>").join(re.split(rf"(?<=[^/]/)|(?<=\w)(?=[{marks}][^\W\d])", url))


def shown(name: str) -> Markup:
    """A title or URL that is readable, wraps well, and keeps its writing direction to itself."""
    text = readable(name)
    return breakable(text) if text.isascii() else Markup("<bdi>{}</bdi>").format(breakable(text))


def prose(text: str) -> Markup:
    """Sentences whose quoted names and URLs are `shown`, and whose `commands` are set as code."""
    parts = re.split(r"((?<=“)[^”]+|(?<!\S)/\S*?(?=[.,]?(?:\s|$)))|`([^`]+)`", text)
    forms: list[Callable[[str], Markup]] = [escape, shown, Markup("<code>{}</code>").format]
    return Markup().join(form(part) for part, form in zip(parts, cycle(forms)) if part)


def sentence(text: str) -> str:
    """The text with a capital first letter."""
    return text[:1].upper() + text[1:]


def render(template: str, scripts: Sequence[str] = (), /, **values: Any) -> str:
    """Fill a template. The style sheet and the `scripts` are written into the page."""
    hashes = [f"'sha256-{b64encode(sha256(s.encode()).digest()).decode()}'" for s in scripts]
    return _templates.get_template(template).render(
        scripts=scripts,
        script_hashes=" ".join(hashes),
        style=asset("style.css"),
        version=__version__,
        **{"served": False, **values},
    )


_templates = Environment(
    loader=PackageLoader("semwum.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"percent": percent, "times": times, "number": "{:,}".format}
_templates.filters |= {"counted": counted, "breakable": breakable, "sentence": sentence}
_templates.filters |= {"readable": readable, "shown": shown, "prose": prose}
