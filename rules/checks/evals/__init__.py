"""Rules about eval suites and their recorded results."""
