"""The conversions that a user names, as in `order=/checkout/done/**`."""

import re
from typing import NamedTuple

from semwum.core.errors import SemwumError
from semwum.urls import text_digest


class ConversionGlob(NamedTuple):
    name: str
    method: str  # GET for pages alone, POST for forms alone, or else empty
    glob: str

    @classmethod
    def of(cls, text: str) -> "ConversionGlob":
        if not (parts := re.fullmatch(r"\s*([^=/*\s][^=]*?)\s*=\s*(?:(GET|POST)\s+)?(\S.*)", text)):
            raise SemwumError(
                f"{text!r} is no conversion. Give a name and a glob, as in order=/thank-you/** "
                "or 'enquiry=POST /contact/'."
            )
        return cls(*parts.groups(""))

    @property
    def digest(self) -> int:
        """Of the glob. It marks the URLs that are covered, whose text a model may not keep."""
        return text_digest(self.glob)
