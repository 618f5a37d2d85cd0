"""The semwum vocabulary, its SHACL shapes and the bundled SPARQL queries, as package data."""
