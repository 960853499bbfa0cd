"""A language model's second opinion: what to ask, and what of its answers to believe."""
