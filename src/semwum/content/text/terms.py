"""Stemming and stop words, and texts as counts of stemmed words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from semwum.content.site import Site
from semwum.core.arrays import Floats, Mask, offsets_of
from semwum.core.columns import commonest
from semwum.core.errors import SemwumError

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"  # scripts without spaces: a character is a word
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{M}}\p{{N}}&&[^{_UNSPACED}]]+"
_NUMBER_OR_LETTER = re.compile(r"\d+|[a-z]")
_BATCH = 5000
_MIN_EVIDENCE = 3  # of a language's stop words, for some words to be taken for that language
_ENGLISH_FUNCTION_WORDS = """
    a about above across after again against all along already also although always am among an and
    another any are around as at be because been before being below between both but by can cannot
    could did do does during each either else even ever every few for from had has have having he
    her here hers herself him himself his how however i if in into is it its itself just less many
    may me might more most much must my neither never no nor not now of off often on once one only
    onto or other others our out over own per rather same several shall she should since so some
    still such than that the their them themselves then there therefore these they this those though
    through thus to too toward towards under until up upon us very via was we well were what when
    where whether which while who whom whose why will with within without would yet you your
"""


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

    @classmethod
    def likeliest(cls, words: Collection[str]) -> "Language":
        """The language that has most of these words among its `common_words`, or else English."""
        from stop_words import AVAILABLE_LANGUAGES

        foreign = set(words) - ENGLISH.common_words
        found = {name: len(foreign & _common_words(name)) for name in sorted(AVAILABLE_LANGUAGES)}
        best = max(found, key=found.__getitem__)
        return cls(best) if found[best] >= _MIN_EVIDENCE else ENGLISH

    @property
    def common_words(self) -> frozenset[str]:
        """Words too common to name a topic. English has over a thousand, such as `computer`."""
        return _common_words(self.name)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """Words that say nothing of what a text is about."""
        return frozenset(_ENGLISH_FUNCTION_WORDS.split()) if self == ENGLISH else self.common_words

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

    def telling_terms(self, words: list[str]) -> list[str]:
        """The terms of a query or a name. Stop words count only if it has nothing else."""
        terms = self.terms(words)
        return [term for term in terms if not term.endswith(" ")] or terms


ENGLISH = Language("english")


def site_language(site: Site | None, default: str = "en") -> Language:
    """The language that most of a site's pages state. An unknown one leaves words as they are."""
    stated = Counter(page.language for page in site.pages if page.language) if site else Counter()
    try:
        return Language.named(max(stated, key=stated.__getitem__, default=default))
    except SemwumError:
        return Language("none")


@cache
def _common_words(language: str) -> frozenset[str]:
    from stop_words import AVAILABLE_LANGUAGES, get_stop_words

    return frozenset(get_stop_words(language) if language in AVAILABLE_LANGUAGES else ())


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
        terms = self.language.telling_terms(split_words([query])[0].to_list())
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
