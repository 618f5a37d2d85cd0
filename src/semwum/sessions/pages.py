"""The page vocabulary: the only place where URLs and matrix indices meet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from semwum.arrays import Floats, Ints, Mask
from semwum.urls import page_key

MIN_VISITORS = 3
UNKNOWN = -1


def page_digest(url: str) -> int:
    """A 64-bit name for a page, the same for all its spellings, that does not give its URL."""
    key = page_key(url).encode(errors="replace")
    return int.from_bytes(blake2b(key, digest_size=8).digest())


@dataclass(frozen=True, eq=False)
class Pages:
    """A site's pages. Every field has one entry for each page."""

    urls: list[str]  # the commonest spelling; empty for a private page once redacted
    digests: NDArray[np.uint64]
    sizes: Floats  # median bytes of its full responses; NaN if there were none
    listed: Mask  # named by the user's hierarchy or sitemap
    shared: Mask  # viewed by at least MIN_VISITORS visitors
    gone: Mask  # missing or redirecting by the log's end

    @classmethod
    def of(cls, urls: Sequence[str], *, listed: bool = False) -> "Pages":
        """Distinct pages of which only the URLs are known."""
        return cls(
            urls=list(urls),
            digests=np.array([page_digest(url) for url in urls], np.uint64),
            sizes=np.full(len(urls), np.nan),
            listed=np.full(len(urls), listed),
            shared=np.zeros(len(urls), bool),
            gone=np.zeros(len(urls), bool),
        )

    def __len__(self) -> int:
        return len(self.urls)

    @cached_property
    def public(self) -> Mask:
        """The pages that may be named to anyone."""
        return self.listed | self.shared

    @cached_property
    def recommendable(self) -> Mask:
        return self.public & ~self.gone

    @cached_property
    def effective_sizes(self) -> Floats:
        """Each page's size, or else the site's median."""
        known = self.sizes > 0
        return np.where(known, self.sizes, np.median(self.sizes[known]) if known.any() else 1.0)

    @cached_property
    def _index(self) -> dict[int, int]:
        return {digest: page for page, digest in enumerate(self.digests.tolist())}

    @cached_property
    def _spelled(self) -> dict[str, int]:
        return {url: page for page, url in enumerate(self.urls) if url}

    def find(self, urls: Iterable[str]) -> Ints:
        """The index of each URL's page, or UNKNOWN."""
        spelled, index = self._spelled, self._index
        found = [spelled[u] if u in spelled else index.get(page_digest(u), UNKNOWN) for u in urls]
        return np.array(found, np.int64)

    def take(self, pages: Ints) -> "Pages":
        urls = [self.urls[page] for page in pages.tolist()]
        columns = (self.digests, self.sizes, self.listed, self.shared, self.gone)
        return Pages(urls, *(column[pages] for column in columns))  # type: ignore[arg-type]

    def union(self, other: "Pages") -> tuple["Pages", Ints]:
        """These pages in place, then those that only `other` has; and where each of `other` is.

        A page in both keeps its spelling, size and state from here, and is public if either is.
        """
        at = np.array([self._index.get(digest, UNKNOWN) for digest in other.digests.tolist()], int)
        new = at == UNKNOWN
        at[new] = len(self) + np.arange(new.sum())
        extra = other.take(np.flatnonzero(new))
        joined = Pages(
            urls=self.urls + extra.urls,
            digests=np.concatenate([self.digests, extra.digests]),
            sizes=np.concatenate([self.sizes, extra.sizes]),
            listed=np.concatenate([self.listed, extra.listed]),
            shared=np.concatenate([self.shared, extra.shared]),
            gone=np.concatenate([self.gone, extra.gone]),
        )
        joined.listed[at] |= other.listed
        joined.shared[at] |= other.shared
        return joined, at

    def redacted(self) -> "Pages":
        """The same pages, without the URLs of the private ones."""
        shown = zip(self.urls, self.public.tolist(), strict=True)
        return replace(self, urls=[url if public else "" for url, public in shown])
