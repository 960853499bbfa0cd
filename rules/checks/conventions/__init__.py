"""Rules about a project's standing instructions."""
