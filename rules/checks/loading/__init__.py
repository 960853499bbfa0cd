"""Rules about files that a host skips or reads only in part."""
