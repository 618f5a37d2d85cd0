"""Reading a hierarchy from ontologies, tables, sitemaps and graphs."""
