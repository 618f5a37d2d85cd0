"""Requests in, people's page views out.

`requests` reads logs and tables into a history of de-identified requests. `judging` then asks three
questions of it: `visitors` says who is a person, `pages` which page each request shows and whether
it was chosen, and `access` which pages may be named. `arrivals`, `broken` and `explaining` report
on the `result`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
