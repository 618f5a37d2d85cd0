"""Showing a model: the offline `report`, the HTTP `server`, and the `widget` for a site."""
