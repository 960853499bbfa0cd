"""Rules about a definition's fields and their values."""
