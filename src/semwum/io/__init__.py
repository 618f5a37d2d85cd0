"""Opening inputs, and writing outputs safely."""
