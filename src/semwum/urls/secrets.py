"""Text that identifies a person or grants access, and so is never shown."""

import re

_EMAIL_ADDRESS = r"\w(?:@|%40)[\w-]+\.[A-Za-z]"
_TOKEN = r"[0-9a-f-]{32}|eyJ[\w-]{8}|(?=[^\W_]{,19}\d)(?=[^\W_]{,19}[a-z])[^\W_]{20}"
_SECRET = re.compile(f"{_EMAIL_ADDRESS}|{_TOKEN}")


def holds_secret(text: str) -> bool:
    """Whether a URL or a search query contains an e-mail address or a token."""
    return bool(_SECRET.search(text))
