"""Descriptions that claim the same requests."""
