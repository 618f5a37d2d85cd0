"""Requests in, people's page views out: who is a person, what is a page, and what is public."""
