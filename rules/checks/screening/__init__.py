"""Rules about what a reviewer can miss: hidden text, unseen code and literal secrets."""
