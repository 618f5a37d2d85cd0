"""Who visits a site, and for what. `finding` runs these steps:

1. `rfsc` picks prototype sessions, from their `potentials`.
2. `rules` set aside signed-in use, the owner's own audiences and visits that show no interest.
3. `groups/` fits a mixture to the other sessions, and merges its groups until each has a true label
   and recurs under resampling.
4. `describing/` makes a `profile` of each group, from its contrast with the site.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
