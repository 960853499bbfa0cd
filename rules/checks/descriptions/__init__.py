"""Rules about what the model reads when it chooses a definition."""
