"""reaudit's own files: the config, eval suites and their results."""
