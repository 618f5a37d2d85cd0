"""Concept hierarchies, from URLs or from RDF and OWL, with counts, PAC and SPI.

`loading` reads sources into a `builder`, through `ontology` for RDF and `page_lists` for the rest.
The result is a `dag.Hierarchy`, and `placing` puts a log's pages under it. `topics` replaces
a URL tree by what `url_words`, `phrases` and a site say. `drafting` proposes concepts for pages,
with `filing` for their text. `summary`, `skos` and `writing` show a hierarchy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
