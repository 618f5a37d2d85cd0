"""Text as terms and as vectors."""
