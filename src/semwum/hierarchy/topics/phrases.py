"""Topics within a flat section: the words and pairs of words that its pages' names share."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from semwum.content import ENGLISH, Language
from semwum.core.wording import words_of

MIN_PAGES = 3
MAX_SHARE = 0.6  # a phrase of more of a section's pages does not divide it
MAX_PHRASES = 200
ABSORBED = 0.75  # a word is no topic beside a pair that has this share of its pages
_TITLE_WORDS = """
    quick note notes tips tool tools guide guides intro introduction tutorial example examples easy
    simple basic basics review reviews update updates progress day days week time list post posts
    article overview info started step steps build building create creating learn reasons
"""


def key_phrases(names: Mapping[int, str]) -> dict[tuple[str, ...], list[int]]:
    """The pages of each topic, given each page's name. A pair of words lies under its commoner."""
    words = {page: words_of(name) for page, name in names.items()}
    uses = Counter(word.casefold() for name in words.values() for word in name)
    language = Language.likeliest([word for word in uses if uses[word] > 1])
    stop_words = ENGLISH.common_words.union(language.common_words, _TITLE_WORDS.split())
    stems = dict(zip(uses, ENGLISH.terms(list(uses)), strict=True))
    pages: dict[tuple[str, ...], set[int]] = defaultdict(set)
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for page, name in words.items():
        is_telling = [w[0].isalpha() and w.casefold() not in stop_words for w in name] + [False]
        for at, word in enumerate(name):
            phrases = [[word]] * (is_telling[at] and len(word) > 2)
            phrases += [name[at : at + 2]] * (is_telling[at] and is_telling[at + 1])
            for phrase in phrases:
                key = tuple(stems[one.casefold()] for one in phrase)
                pages[key].add(page)
                spellings[key][" ".join(phrase)] += 1

    sizes = {k: len(v) for k, v in pages.items() if MIN_PAGES <= len(v) <= MAX_SHARE * len(names)}
    absorbed = {
        (word,)
        for key, size in sizes.items()
        for word in key * (len(key) == 2)
        if size >= ABSORBED * sizes.get((word,), 0)
    }
    kept = sorted(sizes.keys() - absorbed, key=lambda key: (-sizes[key], key))[:MAX_PHRASES]
    labels = {key: min(spellings[key], key=lambda s: (-spellings[key][s], s)) for key in kept}
    labels = {key: label[0].upper() + label[1:] for key, label in labels.items()}
    topics = {}
    for key, label in labels.items():
        above = [(word,) for word in key if len(key) == 2 and (word,) in labels]
        parent = [labels[max(above, key=sizes.__getitem__)]] if above else []
        topics[(*parent, label)] = sorted(pages[key])
    return topics
