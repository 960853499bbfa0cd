"""Rules about names: who has one, and who calls it."""
