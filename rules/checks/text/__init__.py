"""Faults in how a file is written or named, whatever it says."""
