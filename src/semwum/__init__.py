"""Semantic web usage mining: audience profiles and page recommendations from access logs."""
