"""Text that identifies a person or grants access."""

import re

_EMAIL_ADDRESS = re.compile(r"\w(?:@|%(?:25)?40)[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}(?![\w-])")
_KNOWN_TOKEN = re.compile(  # a UUID, a hexadecimal hash or a JSON Web Token
    r"(?i:[0-9a-f]{8}-(?:[0-9a-f]{4}-){3}[0-9a-f]{12}|(?=\d{,19}[a-f])[0-9a-f]{20})|eyJ[\w-]{8}"
)
_LONG_WORD = re.compile(r"(?<![0-9A-Za-z%])[0-9A-Za-z]{16,}")
_LONG_SLUG = re.compile(r"(?<![\w%-])[\w-]{16,}", re.ASCII)
_SWITCH = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d|(?<=[a-z])[A-Z](?![a-z]{2})")
_CARD_NUMBER = re.compile(r"(?<![\d.])(?:\d{4}[ +-]){3}\d{4}(?!\d)")


def holds_email_address(text: str) -> bool:
    """Whether a URL or a search query contains an e-mail address, escaped or not."""
    return ("@" in text or "40" in text) and bool(_EMAIL_ADDRESS.search(text))


def holds_token(text: str) -> bool:
    """Whether it contains a random-looking value, such as a hash, a UUID or a reset token."""
    # Names such as `Windows10Enterprise` seldom switch between letters, digits and capitals.
    return (
        bool(_KNOWN_TOKEN.search(text))
        or any(len(_SWITCH.findall(word)) >= 4 for word in _LONG_WORD.findall(text))
        or any(len(_SWITCH.findall(slug)) >= len(slug) / 4 for slug in _LONG_SLUG.findall(text))
    )


def holds_secret(text: str) -> bool:
    """Whether it contains an e-mail address, a token or a payment card's number."""
    return holds_email_address(text) or holds_token(text) or bool(_CARD_NUMBER.search(text))
