"""Rules about the text of a prompt."""
