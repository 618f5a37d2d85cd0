"""A synthetic log of four weeks, with or without things to find, and the visits that made it."""

import random
from dataclasses import dataclass

from log_lines import FIREFOX, line
from planted_site import PHONE

ORIGIN, DAY, DAYS = "https://shop.example.org", 86_400, 28
TOPICS = {
    topic: [f"/{topic}/{name}" for name in ("guide", "care", "sizes", "deals", "news", "tips")]
    for topic in ("boots", "tents", "stoves", "maps")
}
CART, THANKS, MISSING = "/cart", "/checkout/thank-you", "/boots/old-catalogue"
LONG_WAY = ["/maps/trail", "/", "/tents/guide", "/tents/pitching"]
SOURCES = {
    ("search", "Google"): "https://www.google.com/",
    ("social", "Reddit"): "https://www.reddit.com/r/hiking",
    ("AI assistant", "ChatGPT"): "https://chatgpt.com/",
    ("other site", "blog.example.net"): "https://blog.example.net/post",
    ("campaign", "newsletter"): "-",
    ("direct", None): "-",
}


@dataclass
class Visit:
    start: float
    origin: tuple
    device: str
    pages: list
    meets_missing: bool


def visits(planted, count=2800, seed=0):
    """Each keeps to one topic. What is planted: tents rise, phones seldom buy, the sizes of boots
    lead to the cart, a link is broken, and some go a long way round."""
    rng, made = random.Random(seed), []
    for at in range(count):
        start, device = at * DAYS * DAY / count, rng.choice(["desktop", "mobile"])
        rises = planted and start >= DAYS * DAY / 2
        topic = rng.choices(list(TOPICS), [1, 3 if rises else 1, 1, 1])[0]
        pages = [rng.choice(TOPICS[topic])]
        while rng.random() < 0.7 and len(pages) < 20:
            if pages[-1] == CART:
                pages += [THANKS] * (
                    rng.random() < (0.2 if planted and device == "mobile" else 0.9)
                )
                break
            to_cart = rng.random() < (0.7 if planted and pages[-1] == "/boots/sizes" else 0.12)
            others = [page for page in ("/", *TOPICS[topic]) if page != pages[-1]]
            pages.append(CART if to_cart else rng.choice(others))
        if planted and at % 40 == 0:
            pages = list(LONG_WAY)
        meets_missing = planted and pages[-1] == "/boots/deals"
        made.append(Visit(start, rng.choice(list(SOURCES)), device, pages, meets_missing))
    return made


def lines(made):
    for at, visit in enumerate(made):
        who = {"who": f"{11 + at % 80}.{20 + at // 80}.7.{at % 250 + 1}"}
        who["agent"] = PHONE if visit.device == "mobile" else FIREFOX
        referrer, time = SOURCES[visit.origin], visit.start
        tag = "?utm_source=newsletter&utm_campaign=spring" * (visit.origin[0] == "campaign")
        for page in visit.pages:
            yield line(page + tag, time, referrer=referrer, **who)
            referrer, tag = ORIGIN + page + tag, ""
            yield line("/style.css", time + 1, referrer=referrer, **who)
            time += 20 + (at + len(page)) % 30
        if visit.meets_missing:
            yield line(MISSING, time, status=404, referrer=referrer, **who)
        if at % 100 == 0:  # a scanner
            yield line("/wp-login.php", time, f"5.6.7.{at // 100 + 1}", status=404, agent="curl/8")
