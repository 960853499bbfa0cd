"""Detectors that read what a prompt says."""
