"""A repository's standing instructions, such as `AGENTS.md`."""
