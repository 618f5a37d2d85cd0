"""Page views in, weighted sessions out."""

from semwum.sessions.pages import Pages
from semwum.sessions.visit import Visit
from semwum.sessions.weighted import Sessions

__all__ = ["Pages", "Sessions", "Visit"]
