"""The robots that are known by name: whose they are, and what they fetch pages for.

The kept list of robots cannot tell crawlers, which find pages by public links, from fetchers, which
follow the links that people were sent. Stored histories use these names, so none is ever removed.
"""

import polars as pl

SEARCH, AI_SEARCH, AI_TRAINING = "search", "AI search", "AI training"
AI_ASSISTANT, LINK_INDEX = "AI assistant", "SEO"
# For each purpose, the word in a robot's agent and its company.
_ROBOTS = {
    AI_ASSISTANT: {
        "ChatGPT-User": "OpenAI",
        "Claude-User": "Anthropic",
        "Perplexity-User": "Perplexity",
        "MistralAI-User": "Mistral",
        "Meta-ExternalFetcher": "Meta",
        "DuckAssistBot": "DuckDuckGo",
        "Gemini-Deep-Research": "Google",
    },
    AI_SEARCH: {
        "OAI-SearchBot": "OpenAI",
        "Claude-SearchBot": "Anthropic",
        "PerplexityBot": "Perplexity",
    },
    AI_TRAINING: {
        "GPTBot": "OpenAI",
        "ClaudeBot": "Anthropic",
        "CCBot": "Common Crawl",
        "Amazonbot": "Amazon",
        "Bytespider": "ByteDance",
        "Meta-ExternalAgent": "Meta",
        "GoogleOther": "Google",
    },
    SEARCH: {
        "Googlebot": "Google",
        "Bingbot": "Microsoft",
        "MSNBot": "Microsoft",
        "YandexBot": "Yandex",
        "Baiduspider": "Baidu",
        "DuckDuckBot": "DuckDuckGo",
        "Applebot": "Apple",
        "Yahoo! Slurp": "Yahoo",
        "SeznamBot": "Seznam",
        "Sogou": "Sogou",
        "Yeti": "Naver",
        "Qwant": "Qwant",
        "PetalBot": "Huawei",
        "MojeekBot": "Mojeek",
    },
    LINK_INDEX: {
        "AhrefsBot": "Ahrefs",
        "SemrushBot": "Semrush",
        "MJ12bot": "Majestic",
        "DotBot": "Moz",
        "BLEXBot": "SE Ranking",
        "DataForSeoBot": "DataForSEO",
        "Barkrowler": "Babbar",
    },
}
# The words in the names of a company's search engines and assistants, where they are not its own.
BRANDS = {
    "OpenAI": "chatgpt",
    "Anthropic": "claude",
    "Google": "gemini",
    "Microsoft": "bing|copilot",
}
CRAWLER = pl.Enum([name for robots in _ROBOTS.values() for name in robots])
KNOWN_CRAWLERS = pl.DataFrame(
    [(name, purpose, robots[name]) for purpose, robots in _ROBOTS.items() for name in robots],
    ["crawler", "purpose", "company"],
    orient="row",
)


def crawler_names(agents: pl.Series) -> pl.Series:
    """The CRAWLER that each agent claims to be, or null."""
    found = agents.str.extract(f"(?i)({'|'.join(CRAWLER.categories)})").str.to_lowercase()
    names = {name.lower(): name for name in CRAWLER.categories}
    return found.replace_strict(names, default=None, return_dtype=CRAWLER)


def has_purpose(crawler: pl.Expr, *purposes: str) -> pl.Expr:
    """Whether a CRAWLER fetches pages for one of these purposes."""
    return crawler.is_in([name for purpose in purposes for name in _ROBOTS[purpose]])
