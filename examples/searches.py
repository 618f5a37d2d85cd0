"""Synthetic page text, and synthetic searches with their clicks."""

from collections import Counter
from random import Random

from semwum_examples.department import Page, site_pages

FILLER = ("information", "students", "university", "details", "page", "year", "guide", "computing")
SEARCHES = 3000


def page_text(page: Page) -> str:
    """A line of title, then a bag of words: mostly its keywords, with some of another page."""
    random = Random(page.path)
    other = random.choice(list(site_pages().values()))
    words = random.choices(page.keywords * 3 + other.keywords + FILLER, k=30)
    return f"{page.title}\n{' '.join(words)}."


def query_for(page: Page, random: Random) -> str:
    """What someone might type to find a page."""
    if random.random() < 0.3:
        return page.title.rpartition(": ")[2].lower()
    keyword = random.choice(page.keywords)
    return keyword if random.random() < 0.6 else f"{page.subjects[-1].lower()} {keyword}"


def click_counts() -> Counter[tuple[str, str]]:
    """Clicks from each query to each page. One in twenty goes astray."""
    random = Random(2006)
    pages = list(site_pages().values())
    return Counter(
        (query_for(page, random), (random.choice(pages) if random.random() < 0.05 else page).path)
        for page in random.choices(pages, k=SEARCHES)
    )
