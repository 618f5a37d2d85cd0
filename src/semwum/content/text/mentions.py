"""Which texts mention which names."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from semwum.content.text.terms import Language, split_words

_BATCH = 5000


def first_mentions(texts: Sequence[str], names: Sequence[str], language: Language) -> csr_array:
    """Texts by names: where a name first comes among the names that a text mentions, from 1.

    Letter case and word endings do not matter. A name does not count inside a longer one, nor if
    it is one letter, as "C#" is, or only stop words and numbers. Of names that read the same, the
    first is used.
    """
    phrases = pl.DataFrame({"phrase": _phrases(names, language)}).with_row_index("name")
    phrase = pl.col("phrase")
    phrases = phrases.filter(phrase.str.contains(r"\p{L}\w*>"), ~phrase.str.contains("^<.>$"))
    phrases = phrases.unique("phrase", keep="first", maintain_order=True)
    longest_first = phrases["phrase"].sort(descending=True).to_list()
    found = [pl.DataFrame(schema={"text": pl.UInt32, "name": pl.UInt32, "place": pl.UInt32})]
    for start in range(0, len(texts) if longest_first else 0, _BATCH):
        batch = _phrases(texts[start : start + _BATCH], language)
        matches = batch.str.extract_many(longest_first, leftmost=True)
        table = pl.DataFrame({"phrase": matches}).with_row_index("text", start)
        table = table.with_columns(place=pl.int_ranges(1, matches.list.len() + 1, dtype=pl.UInt32))
        table = table.explode("phrase", "place").join(phrases, "phrase")
        found.append(table.group_by("text", "name").agg(pl.min("place")))
    rows, columns, places = pl.concat(found).to_numpy().T.astype(np.int32)
    return csr_array((places.astype(np.float32), (rows, columns)), (len(texts), len(names)))


def _phrases(texts: Sequence[str], language: Language) -> pl.Series:
    """Each text as its terms, `<like><this>`. A stop word's term ends in a space."""
    words = split_words(texts)
    distinct = words.explode().drop_nulls().unique().to_list()
    terms = [f"<{term}>" for term in language.terms(distinct)]
    stemmed = pl.element().replace_strict(distinct, terms, return_dtype=pl.String)
    return words.list.eval(stemmed).list.join("")
