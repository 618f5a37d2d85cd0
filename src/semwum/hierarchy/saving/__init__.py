"""Writing a hierarchy as RDF: as new SKOS, or as edits to the files that it came from."""
