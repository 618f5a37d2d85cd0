"""Texts as counts of stemmed words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from semwum.core.arrays import Floats, Mask, offsets_of
from semwum.core.columns import commonest
from semwum.core.errors import SemwumError

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"  # scripts without spaces: a character is a word
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{M}}\p{{N}}&&[^{_UNSPACED}]]+"
_NUMBER_OR_LETTER = re.compile(r"\d+|[a-z]")
_BATCH = 5000


@dataclass(frozen=True)
class Language:
    """Snowball's stemmer and a list of stop words. Where a language lacks one, it goes without."""

    name: str

    @classmethod
    def named(cls, name: str) -> "Language":
        """By English name or two-letter code; `none` leaves words as they are."""
        from snowballstemmer import algorithms
        from stop_words import LANGUAGE_MAPPING

        plain = name.strip().lower().replace("_", "-").partition("-")[0]
        plain = {**LANGUAGE_MAPPING, "no": "norwegian"}.get(plain, plain)
        known = {*algorithms(), *LANGUAGE_MAPPING.values(), "none"} - {"porter", "dutch_porter"}
        if plain not in known:
            raise SemwumError(f"Unknown language `{name}`. Use one of: {', '.join(sorted(known))}.")
        return cls(plain)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        from stop_words import AVAILABLE_LANGUAGES, get_stop_words

        if self.name == "english":  # the other list has words such as `computer` and `test`
            return ENGLISH_STOP_WORDS
        return frozenset(get_stop_words(self.name) if self.name in AVAILABLE_LANGUAGES else ())

    def terms(self, words: list[str]) -> list[str]:
        """Each word's stem. A stop word stays whole, and a space keeps it apart from any stem."""
        from snowballstemmer import algorithms, stemmer

        stems = words
        if self.name in algorithms():
            stemming = stemmer(self.name)
            stemming.maxCacheSize = 0  # PyStemmer's cache only slows it on distinct words
            stems = stemming.stemWords(words)
        pairs = zip(words, stems, strict=True)
        return [f"{word} " if word in self.stop_words else stem for word, stem in pairs]


@dataclass(frozen=True, eq=False)
class TermVocabulary:
    """The terms of some texts, in alphabetical order."""

    language: Language
    terms: list[str]
    spellings: list[str]  # the commonest word behind each term

    @cached_property
    def is_stop_word(self) -> Mask:
        return np.array([term.endswith(" ") for term in self.terms], bool)

    @cached_property
    def is_word(self) -> Mask:
        """The terms that are more than a number or a lone letter."""
        return np.array([not _NUMBER_OR_LETTER.fullmatch(word) for word in self.spellings], bool)

    @cached_property
    def _index(self) -> dict[str, int]:
        return {term: at for at, term in enumerate(self.terms)}

    def count(self, query: str) -> Floats:
        """How often a query has each term. Stop words count only if it has nothing else."""
        terms = self.language.terms(split_words([query])[0].to_list())
        terms = [term for term in terms if not term.endswith(" ")] or terms
        known = np.array([self._index[term] for term in terms if term in self._index], int)
        return np.bincount(known, minlength=len(self.terms)).astype(np.float32)


def count_terms(texts: Sequence[str], language: Language) -> tuple[csr_array, TermVocabulary]:
    """A sparse matrix of counts, texts by terms, and the vocabulary of its columns."""
    index: dict[str, int] = {}
    batches = [_count_batch(texts[at : at + _BATCH], index) for at in range(0, len(texts), _BATCH)]
    for batch in batches:
        batch.resize((batch.shape[0], len(index)))
    counts = vstack(batches, format="csr")

    words = list(index)
    table = pl.DataFrame(
        {"word": words, "term": language.terms(words), "count": counts.sum(axis=0)},
        schema_overrides={"word": pl.String, "term": pl.String},
    )
    term_of = table["term"].rank("dense").to_numpy().astype(np.int32) - 1
    table = commonest(table, "term", "word", "count")
    counts = csr_array(
        (counts.data, term_of[counts.indices], counts.indptr), shape=(len(texts), len(table))
    )
    counts.sum_duplicates()
    return counts, TermVocabulary(language, table["term"].to_list(), table["word"].to_list())


def split_words(texts: Sequence[str]) -> pl.Series:
    """The words of each text, in lower case."""
    plain = pl.Series(texts, dtype=pl.String).str.normalize("NFKC").str.to_lowercase()
    return plain.str.extract_all(_WORD)


def _count_batch(texts: Sequence[str], index: dict[str, int]) -> csr_array:
    """Texts by words. New words are added to `index`."""
    split = split_words(texts)
    words = split.explode().drop_nulls()
    distinct = words.unique()
    numbers = np.array(
        [index.setdefault(word, len(index)) for word in distinct.to_list()], np.int32
    )
    columns = numbers[words.cast(pl.Enum(distinct)).to_physical().to_numpy()]
    offsets = offsets_of(split.list.len().to_numpy()).astype(np.int32)
    counts = csr_array(
        (np.ones(len(words), np.float32), columns, offsets), (len(texts), len(index))
    )
    counts.sum_duplicates()
    return counts
