"""Requests in, people's page views out: who is a person, what is a page, and what is public.

`collecting` reads each block of `lines`, or table of `events`, into a `history` of de-identified
requests, whose columns are in `schema` and `url_table`. `judging` then takes the whole history:

1. `views` follows the `referrers`, and drops `background` calls, `prefetches`, `proxies` and
   `robots` and their `fleets`, after splitting `shared_addresses`.
2. `hosts` picks the site, and `parameters` and `page_names` say which page each URL shows.
3. `path_completion` restores the views that left no line, and `recorded_views` adds those that the
   widget's `records` tell of.
4. `privacy` counts `people` and says which pages may be named; `gone` finds the missing.

`kinds`, `purposes`, `frameworks` and `channels` hold what names suggest. `storing` packs a history
for a model file. `arrivals`, `broken` and `explaining` report on the `result`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
