"""Fetching a site's pages politely."""
