"""Recorded results: their file, and what they show."""
