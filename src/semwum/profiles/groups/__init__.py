"""Finding groups of sessions, with a mixture of distributions over pages."""
