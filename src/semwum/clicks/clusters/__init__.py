"""Clustering pages or queries, and scoring and drawing the result."""
