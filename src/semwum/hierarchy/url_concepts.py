"""Where a page stands in its site's URL tree, and the IRIs of that tree's concepts."""

from urllib.parse import quote, unquote

from semwum.urls import page_digest, page_key

URL_CONCEPT = "urn:semwum:url:"
PRIVATE_CONCEPT = "urn:semwum:private:"
HOME = "/"
MAX_DIRECTORIES = 64  # further slashes are part of the page's own name


def directory_of(key: str) -> str:
    """The key one step up: `/a/b?c`, then `/a/b`, `/a` and `/`."""
    path, query, _ = key.partition("?")
    if query:
        return path or HOME
    return "/".join(path.split("/", MAX_DIRECTORIES + 1)[:-1]) or HOME


def url_iri(key: str) -> str:
    return URL_CONCEPT + quote(key, safe="/?=&:@,;+", errors="replace")


def private_iri(iri: str) -> str:
    """A URL concept's IRI once redacted. It is a hash, which does not give the URL back."""
    if iri.startswith(PRIVATE_CONCEPT):
        return iri
    return f"{PRIVATE_CONCEPT}{page_digest(unquote(iri.removeprefix(URL_CONCEPT))):016x}"


def parent_key(key: str) -> str:
    """The page key of the directory above. It is always shorter, so a walk up ends at HOME."""
    directory = directory_of(key)
    normal = page_key(directory)
    return normal if len(normal) < len(key) else directory
