"""Globs over page keys, such as `/docs/**`."""

import re
from collections.abc import Iterable

from semwum.urls.identity import page_key


class Glob:
    """Which page keys a glob covers. Matching takes time in proportion to glob times key.

    `*` stays within a segment and `**` crosses them; `/a/**` covers `/a` too. A glob that does not
    start at the root, such as `*.pdf`, may match at any depth.
    """

    def __init__(self, glob: str) -> None:
        glob = page_key(glob if glob.startswith(("/", "http:", "https:")) else f"/**/{glob}")
        self.pattern = glob
        self._steps = re.findall(r"/\*\*+(?=/|$)|\*\*+|\*|[^*/]+|/", glob)

    def fullmatch(self, key: str) -> bool:
        key = key if key.startswith("/") else f"/{key}"
        ends = [0]  # the places in the key, in order, that the steps so far can reach
        for step in self._steps:
            if step.startswith("/**"):
                first = next((at for at in ends if key[at : at + 1] in "/?"), len(key) + 1)
                ends = [at for at in range(first, len(key) + 1) if key[at : at + 1] in "/?"]
            elif step.startswith("**"):
                ends = list(range(ends[0], len(key) + 1))
            elif step == "*":
                starts, ends = ends, []
                for at in starts:
                    if not ends or at > ends[-1]:
                        ends.extend(range(at, (key + "/").index("/", at) + 1))
            else:
                ends = [at + len(step) for at in ends if key.startswith(step, at)]
            if not ends:
                return False
        return ends[-1] == len(key)


def covered(urls: Iterable[str], globs: Iterable[str]) -> list[str]:
    """The URLs whose pages some glob covers, with their query or without."""
    patterns = [Glob(glob) for glob in globs]

    def is_covered(key: str) -> bool:
        keys = {key, key.partition("?")[0]}
        return any(pattern.fullmatch(one) for pattern in patterns for one in keys)

    return [url for url in urls if is_covered(page_key(url))] if patterns else []
