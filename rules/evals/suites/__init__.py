"""Eval suites: their files, their faults, and how a change weakens them."""
