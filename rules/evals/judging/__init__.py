"""Judging one run of an agent against its suite."""
