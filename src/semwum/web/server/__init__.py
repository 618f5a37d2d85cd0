"""Recommendations over HTTP, and the explorer. The server keeps nothing about visitors."""

from semwum.web.server.app import create_app
from semwum.web.server.runner import serve
from semwum.web.server.settings import ServerSettings

__all__ = ["ServerSettings", "create_app", "serve"]
