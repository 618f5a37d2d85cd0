import numpy as np
import polars as pl
import pytest

TOPICS = {
    "fruit": "apple pear plum cherry melon orchard ripe juice",
    "music": "piano violin cello opera sonata chord melody tempo",
    "space": "planet comet orbit rocket galaxy lunar nebula crater",
}


@pytest.fixture
def shop():
    """Makes clicks, text and labels for 20 pages on each of three topics.

    A source keeps to a page's topic with the probability given, and otherwise picks any topic.
    """

    def make(click_purity=0.9, text_purity=0.9):
        random, names = np.random.default_rng(0), list(TOPICS)

        def word(topic, purity):
            source = topic if random.random() < purity else random.choice(names)
            return random.choice(TOPICS[source].split())

        labels = {f"/p{at}": names[at % 3] for at in range(60)}
        rows = [
            (f"{word(topic, click_purity)} {random.integers(4)}", page, int(random.integers(1, 4)))
            for page, topic in labels.items()
            for _ in range(12)
        ]
        text = {
            page: " ".join(["the", *(word(topic, text_purity) for _ in range(12))])
            for page, topic in labels.items()
        }
        return pl.DataFrame(rows, ["query", "page", "clicks"], orient="row"), text, labels

    return make


@pytest.fixture
def search_log(tmp_path):
    """Writes a combined log of (visitor number, page, referrer), and gives its path."""

    def write(views, agents=None):
        browser = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
        lines = [
            f"192.0.2.{visitor} - - [01/Mar/2025:{at // 60:02}:{at % 60:02}:00 +0000] "
            f'"GET {page} HTTP/1.1" 200 900 "{referrer}" "{(agents or {}).get(visitor, browser)}"\n'
            for at, (visitor, page, referrer) in enumerate(views)
        ]
        (path := tmp_path / "access.log").write_text("".join(lines))
        return path

    return write
