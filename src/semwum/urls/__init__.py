"""URLs as text: which spellings are one page, and which pages a glob covers."""

from semwum.urls.globs import Glob, covered
from semwum.urls.identity import MAX_URL_BYTES, page_key, shown_url
from semwum.urls.secrets import holds_secret

__all__ = ["MAX_URL_BYTES", "Glob", "covered", "holds_secret", "page_key", "shown_url"]
