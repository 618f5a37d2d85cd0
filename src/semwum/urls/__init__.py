"""URLs as text: which spellings are one page, what is secret in them, and globs."""

from semwum.urls.globs import Glob, covered
from semwum.urls.identity import (
    MAX_URL_BYTES,
    folded_digest,
    page_digest,
    page_key,
    page_parts,
    parameter_names,
    readable,
    shown_url,
    text_digest,
)
from semwum.urls.parameters import ParameterPrior
from semwum.urls.secrets import holds_email_address, holds_secret, holds_token

__all__ = [
    "MAX_URL_BYTES",
    "Glob",
    "ParameterPrior",
    "covered",
    "folded_digest",
    "holds_email_address",
    "holds_secret",
    "holds_token",
    "page_digest",
    "page_key",
    "page_parts",
    "parameter_names",
    "readable",
    "shown_url",
    "text_digest",
]
