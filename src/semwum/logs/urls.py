"""Page identity: which spellings of a URL are one page."""

import re
from fnmatch import translate
from urllib.parse import unquote


def page_key(url: str) -> str:
    """What all spellings of a page share: `/a`, `/a/` and `https://host/a/index.html` give `/a`."""
    path = re.sub(r"^https?://[^/?#]*", "", url.strip()).partition("#")[0]
    return re.sub(r"/(index\.html?)?$", "", unquote(path)) or "/"


def glob_regex(glob: str) -> re.Pattern[str]:
    """A pattern whose `fullmatch` tells the page keys that a glob covers."""
    return re.compile(translate(glob))
