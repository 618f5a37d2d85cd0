"""A model in people's hands: the offline `report`, the `server`, and the `widget` for a site."""
