"""The functions for a column of URLs give what those for one URL give."""

import random

import polars as pl
import pytest

from semwum.urls import (
    find_secrets,
    holds_email_address,
    holds_secret,
    identify_urls,
    page_digest,
    page_key,
    page_parts,
    path_keys,
    readable,
    readable_urls,
    shown_url,
    text_digest,
)

COMMON = """/ / / ? ? & & & = = = % . .. + a B é %2F %2f %3F %23 %25 %20 %41 %3D %3d %26 %2B %c3%a9
    %E9 %2e %28 ( ) %D8%A8 %CC%81 %CC%B8 %C2%A0 %0A %00 =41 index.html Default.aspx .PHP utm_x sid
    %73id ref token p q C 1 None 1700000000 a%40b.org x1y2z3w4 AbCdEfGh 0123456789abcdef eyJhbGciOi
    1234-5678-9012-3456 123e4567-e89b-12d3-a456-426614174000"""
RARE = "; # #/ amp; ;jsessionid=1 (S(x)) \\ \u00a0 \u0301 @"


def random_urls(count):
    chance = random.Random(0)
    pieces = [*3 * COMMON.split(), *RARE.split(" "), " "]
    starts = ["/", "/", "/a?", "/a?p=", "https://h.example/", "HTTP://ann@h", ""]
    return [
        chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        for _ in range(count)
    ]


@pytest.mark.parametrize("keep", [[], ["token", "é"]])
def test_texts_and_digests(keep):
    urls = random_urls(5000)
    for url, found in zip(urls, identify_urls(pl.Series(urls), keep).to_dicts(), strict=True):
        text = shown_url(url, keep, unlikely=True)
        path, parameters = page_parts(text)
        assert (found["text"], found["path"], found["key"]) == (text, path, page_digest(text)), url
        expected = sorted((text_digest(one.name), one.digest, one.prior) for one in parameters)
        assert sorted(tuple(one.values()) for one in found["parameters"] or []) == expected, url


def test_keys_of_paths():
    paths = [url.partition("?")[0] for url in random_urls(5000)]
    assert path_keys(pl.Series(paths)).to_list() == list(map(page_key, paths))


def test_readable_urls():
    urls = [*random_urls(5000), "/%C3%A9\n=", "/%C3%A9%E2%80%AE", "/%EF%BF%BD"]
    assert readable_urls(pl.Series([*urls, None])).to_list() == [*map(readable, urls), None]


def test_secrets():
    urls = random_urls(5000)
    expected = [("/" in url and holds_secret(url), holds_email_address(url)) for url in urls]
    assert find_secrets(pl.Series(urls)).rows() == expected


def test_folded_paths():
    folded = {"/index.php/A.HTML?p=1": "/a", "/.php": "/.php", "/B#/C.php": "/b#/C.php", "C": None}
    found = identify_urls(pl.Series(list(folded)), [])["folded"].to_list()
    assert found == [path and text_digest(path) for path in folded.values()]


def test_no_urls():
    assert identify_urls(pl.Series(dtype=pl.String), []).is_empty()
