"""Who visits a site, and for what. `find_audiences` runs these steps:

1. `rfsc` picks prototype sessions, from their `potentials`.
2. Their clusters start a `mixture` over page `features`, and `merging` settles how many remain.
3. `assignment` adds `landing_groups` for short sessions, and gives every session a group.
4. `description` and `labels` make a `profile` of each group, from its `contrast` with the site.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
