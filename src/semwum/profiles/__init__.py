"""Who visits a site, and for what: RFSC's clusters, sharpened into named audiences."""

from semwum.profiles.audiences import Audiences, find_audiences
from semwum.profiles.describe import Profile, ProfileConcept, ProfilePage
from semwum.profiles.rfsc import Clustering
from semwum.profiles.settings import RfscSettings

__all__ = [
    "Audiences",
    "Clustering",
    "Profile",
    "ProfileConcept",
    "ProfilePage",
    "RfscSettings",
    "find_audiences",
]
