"""Rules about what happens when a skill or a command starts, and about who can start it."""
