"""Access logs in, page views out."""

from semwum.logs.audit import Audit, Fingerprint
from semwum.logs.settings import LogSettings

__all__ = ["Audit", "Fingerprint", "LogSettings"]
