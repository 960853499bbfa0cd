"""What is worked out from definitions for more than one rule, or for a card."""
