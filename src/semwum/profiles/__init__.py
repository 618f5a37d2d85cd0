"""Who visits a site, and for what. `finding` runs these steps:

1. `rfsc` picks prototype sessions, from their `potentials`.
2. `rules` set aside signed-in use, the owner's own audiences and visits that show no interest.
3. The hierarchy's `topics` give the `seeding` of a `mixture`, with `smoothing` over similar pages.
4. `grouping` merges its groups until each has one of the `labels`, and recurs under resampling.
5. `description` makes a `profile` of each group, from its `contrast` with the site.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
