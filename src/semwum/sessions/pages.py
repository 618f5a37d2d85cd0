"""The page vocabulary: the only place where URLs and matrix indices meet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semwum.core.arrays import Floats, Ints, Mask
from semwum.traffic import Access, secret_urls
from semwum.urls import (
    Glob,
    covered,
    page_digest,
    page_key,
    page_parts,
    parameter_names,
    shown_url,
    text_digest,
)

UNKNOWN = -1


@dataclass(frozen=True, eq=False, repr=False)
class Pages:
    """A site's pages. Every field before `aliases` has one entry for each page."""

    urls: list[str]  # the commonest spelling; empty for a private page once redacted
    digests: NDArray[np.uint64]
    sizes: Floats  # median bytes of its full responses; NaN if there were none
    listed: Mask  # named by the user's hierarchy or sitemap
    shared: Mask  # viewed from at least MIN_VISITORS addresses
    access: NDArray[np.uint8]  # an `Access`: what else decides whether it is public
    actions: Mask  # no page to read: an action, a form's result or a page behind a login
    gone: Mask  # missing or redirecting by the log's end
    # What the site's own pages or URLs say. Each is blank where it is not given.
    noindex: Mask = field(default_factory=lambda: np.zeros(0, bool))
    languages: NDArray[np.str_] = field(default_factory=lambda: np.zeros(0, str))
    translations: NDArray[np.uint64] = field(  # a number that a page shares with its translations
        default_factory=lambda: np.zeros(0, np.uint64)
    )
    aliases: NDArray[np.uint64] = field(  # rows of a URL's digest and its canonical page's
        default_factory=lambda: np.zeros((0, 2), np.uint64)
    )
    alias_urls: list[str] = field(default_factory=list)  # as they were logged, until redacted
    alias_globs: NDArray[np.uint64] = field(  # digests of a glob and of an alias that it covers
        default_factory=lambda: np.zeros((0, 2), np.uint64)
    )
    # Digests of the pages that are private even if a hierarchy or the site lists them.
    private: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))

    def __post_init__(self) -> None:
        for name in ("noindex", "languages", "translations"):
            if not len(array := getattr(self, name)):
                object.__setattr__(self, name, np.zeros(len(self), array.dtype))

    @classmethod
    def of(cls, urls: Sequence[str], *, listed: bool = False) -> "Pages":
        """Distinct pages of which only the URLs are known."""
        return cls(
            urls=list(urls),
            digests=np.array([page_digest(url) for url in urls], np.uint64),
            sizes=np.full(len(urls), np.nan),
            listed=np.full(len(urls), listed),
            shared=np.zeros(len(urls), bool),
            access=np.full(len(urls), Access.BY_VISITORS, np.uint8),
            actions=np.zeros(len(urls), bool),
            gone=np.zeros(len(urls), bool),
        )

    def __repr__(self) -> str:
        return f"<{len(self):,} pages, {self.public.sum():,} of them public>"

    def __len__(self) -> int:
        return len(self.urls)

    @cached_property
    def public(self) -> Mask:
        """The pages that may be named to anyone. Every output asks this."""
        access, has_url = self.access, np.array([bool(url) for url in self.urls], bool)
        shown = (access == Access.PROVEN) | (self.shared & (access == Access.BY_VISITORS))
        is_private = (access == Access.NEVER) | np.isin(self.digests, self.private)
        return has_url & ~is_private & (shown | self.declared)

    @cached_property
    def declared(self) -> Mask:
        """The pages that the user's files or options make public, whoever has viewed them."""
        return self.listed | (self.access == Access.ALLOWED)

    @cached_property
    def recommendable(self) -> Mask:
        """The public pages that are still there, are pages to read, and may be indexed."""
        return self.public & ~self.gone & ~self.actions & ~self.noindex

    @cached_property
    def effective_sizes(self) -> Floats:
        """Each page's size, or else the site's median."""
        known = self.sizes > 0
        return np.where(known, self.sizes, np.median(self.sizes[known]) if known.any() else 1.0)

    @cached_property
    def _index(self) -> dict[int, int]:
        index = {digest: page for page, digest in enumerate(self.digests.tolist())}
        return {alias: index[own] for alias, own in self.aliases.tolist() if own in index} | index

    @cached_property
    def _spelled(self) -> dict[str, int]:
        return {url: page for page, url in enumerate(self.urls) if url}

    def find(self, urls: Iterable[str]) -> Ints:
        """The index of each URL's page, or UNKNOWN."""
        spelled, index = self._spelled, self._index
        found = [spelled[u] if u in spelled else index.get(page_digest(u), UNKNOWN) for u in urls]
        return np.array(found, np.int64)

    def find_digests(self, digests: NDArray[np.uint64]) -> Ints:
        """As `find`, for the digests of URLs."""
        return np.array([self._index.get(digest, UNKNOWN) for digest in digests.tolist()], np.int64)

    def resolve(self, urls: Sequence[str]) -> Ints:
        """The public page that each of a live visit's URLs shows, or UNKNOWN.

        A parameter counts only if it names a public page at the same path. A private page is
        unknown, so that no answer can confirm it.
        """
        found = self.find(url if url in self._spelled else self._as_logged(url) for url in urls)
        return np.where(self._public_or_false[found], found, UNKNOWN)

    @cached_property
    def _public_or_false(self) -> Mask:
        return np.append(self.public, False)  # so that UNKNOWN indexes False

    @cached_property
    def _naming_parameters(self) -> dict[int, set[str]]:
        """For the digest of a path, the parameters of its public pages."""
        names: dict[int, set[str]] = {}
        for url, is_public in zip(self.urls, self.public.tolist(), strict=True):
            if is_public and "?" in url:
                path, parameters = page_parts(url)
                names.setdefault(path, set()).update(one.name for one in parameters)
        return names

    @cached_property
    def _aliased(self) -> set[int]:
        return set(self.aliases[:, 0].tolist())

    def _as_logged(self, url: str) -> str:
        if "?" not in url or (len(self.aliases) and page_digest(url) in self._aliased):
            return url
        naming = self._naming_parameters.get(page_parts(url)[0], set())
        return shown_url(url, keep=naming, drop=parameter_names(url) - naming)

    def withholding(self, globs: Sequence[str]) -> "Pages":
        """The same pages, with those never named whose URL, or an alias, the globs cover."""
        if not globs:
            return self
        is_covered = np.isin(self.alias_globs[:, 0], np.array([*map(_digest, globs)], np.uint64))
        by_alias = self.find_digests(self.alias_globs[is_covered, 1])
        access = self.access.copy()
        access[self.find(covered(filter(None, self.urls), globs))] = Access.NEVER
        access[by_alias[by_alias != UNKNOWN]] = Access.NEVER
        return replace(self, access=access)

    def with_alias_globs(self, globs: Sequence[str], earlier: "Pages | None") -> "Pages":
        """The same pages, with what `withholding` needs of the aliases once their URLs are gone.

        That is which of these globs cover them, and the globs of their paths and their folders.
        """
        pairs = [(glob, url) for url in self.alias_urls for glob in _plain_globs(url)]
        pairs += [(glob, url) for glob in globs for url in covered(self.alias_urls, [glob])]
        digests = [(_digest(glob), page_digest(url)) for glob, url in pairs]
        rows = np.array(digests, np.uint64).reshape(-1, 2)
        rows = np.unique(np.vstack([rows, (earlier or self).alias_globs]), axis=0)
        return replace(self, alias_globs=rows[self.find_digests(rows[:, 1]) != UNKNOWN])

    def without_secrets(self, listed: Sequence[str], public: Sequence[str]) -> "Pages":
        """The same pages, with those `listed` URLs private that hold a secret.

        The URLs that the `public` globs cover are spared.
        """
        secrets = secret_urls(listed)
        digests = Pages.of(list(set(secrets) - set(covered(secrets, public)))).digests
        return replace(self, private=np.union1d(self.private, digests))

    def _arrays(self) -> dict[str, Any]:
        others = ("urls", "aliases", "alias_urls", "alias_globs", "private")
        return {one.name: getattr(self, one.name) for one in fields(self) if one.name not in others}

    def take(self, pages: Ints) -> "Pages":
        urls = [self.urls[page] for page in pages.tolist()]
        arrays = {name: array[pages] for name, array in self._arrays().items()}
        return replace(self, urls=urls, **arrays)

    def union(self, other: "Pages") -> tuple["Pages", Ints]:
        """These pages in place, then those that only `other` has; and where each of `other` is.

        A page in both keeps its spelling, size and state from here, and is listed if either is.
        """
        at = self.find_digests(other.digests)
        new = at == UNKNOWN
        at[new] = len(self) + np.arange(new.sum())
        extra = other.take(np.flatnonzero(new))
        arrays: dict[str, Any] = {
            name: np.concatenate([array, getattr(extra, name)])
            for name, array in self._arrays().items()
        }
        joined = replace(self, urls=self.urls + extra.urls, **arrays)
        joined.listed[at] |= other.listed
        return joined, at

    def redacted(self) -> "Pages":
        """The same pages, without the URLs of the private ones."""
        shown = zip(self.urls, self.public.tolist(), strict=True)
        return replace(self, urls=[url if public else "" for url, public in shown], alias_urls=[])


def _plain_globs(url: str) -> list[str]:
    """For `/a/b`: itself, `/a/*`, `/a/**` and `/a/b/**`."""
    path = page_key(url).partition("?")[0]
    folders = accumulate(path.split("/"), "{}/{}".format)
    return [path, f"{path.rpartition('/')[0]}/*", *(f"{one}/**" for one in folders if one)]


def _digest(glob: str) -> int:
    return text_digest(Glob(glob).pattern)
