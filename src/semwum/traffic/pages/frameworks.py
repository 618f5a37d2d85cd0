"""JavaScript frameworks fetch only a page's data when its link is clicked. This names the page."""

from collections import Counter
from urllib.parse import unquote, unquote_plus

import polars as pl

from semwum.core.columns import for_chosen

# For each kind of request, a pattern of its URL, and the page's URL in terms of its groups.
_DATA_REQUESTS = {
    "Next.js app router, exported by segment": (r"^([^?]*)/__next\.[^/?]*\.txt\?.*$", "$1"),
    "Next.js app router, exported": (r"^([^?]*?)(?:index)?\.txt\?(?:(.*)&)?_rsc=[^&]*$", "$1?$2"),
    "Next.js app router": (r"^([^?]*)\?(?:(.*)&)?_rsc(?:=[^&]*)?(&.*)?$", "$1?$2$3"),
    "Next.js pages router": (
        r"^([^?]*)/_next/data/[^/]+/(?:index|([^?]*))\.json(?:\?(.*))?$",
        "$1/$2?$3",
    ),
    "SvelteKit": (
        r"^([^?]*?)(?:/|(\.html))__data\.json(?:\?(.*?)&?(?:x-sveltekit-.*)?)?$",
        "$1$2?$3",
    ),
    "Nuxt": (r"^([^?]*)/_payload\.js(?:on)?(?:\?.*)?$", "$1"),
    "Nuxt 2": (r"^([^?]*)/_nuxt/static/[^/]+([^?]*)/payload\.js$", "$1$2"),
    "Gatsby": (r"^([^?]*)/page-data/(?:index/|([^?]*/))page-data\.json(?:\?(.*))?$", "$1/$2?$3"),
    "Remix": (r"^([^?]*)\?(?:(.*)&)?_data=[^&]*(&.*)?$", "$1?$2$3"),
    "React Router": (
        r"^([^?]*/)(?:_root|_|([^/?]+))\.data(?:\?(.*?)&?(?:_routes=[^&]*)?)?$",
        "$1$2?$3",
    ),
}
_HINT = r"_rsc|/_next/data/|__data\.json|payload\.js|page-data\.json|_data=|\.data(?:\?|$)"


def pages_of_data(urls: pl.Series) -> pl.Series:
    """For each URL of a page's data, the page's URL; null for any other."""
    is_data = urls.str.contains(_HINT)
    return for_chosen(urls, is_data, _pages) if is_data.any() else urls.clear(len(urls))


def _pages(urls: pl.Series) -> pl.Series:
    url = pl.first()
    page = pl.coalesce(
        pl.when(url.str.contains(pattern)).then(url.str.replace(pattern, page))
        for pattern, page in _DATA_REQUESTS.values()
    )
    page = page.str.replace(r"\?&", "?").str.strip_suffix("?").str.replace(r"^(\?|$)", "/$1")
    pages = urls.to_frame().select(page).to_series()
    repeats = (urls.str.contains(r"/_next/data/.*\?") & pages.is_not_null()).arg_true()
    return pages.scatter(repeats, list(map(_without_route_parameters, pages[repeats])))


def _without_route_parameters(page: str) -> str:
    """The pages router repeats a dynamic route's segments as parameters: `/blog/a?slug=a`."""
    path, _, query = page.partition("?")
    segments, kept = Counter(unquote(path).split("/")), list[str]()
    for parameter in reversed(query.split("&")):  # the route's come last, one for each segment
        value = unquote_plus(parameter.partition("=")[2])
        segments[value] -= 1
        if segments[value] < 0:
            kept.insert(0, parameter)
    return f"{path}?{'&'.join(kept)}" if kept else path
