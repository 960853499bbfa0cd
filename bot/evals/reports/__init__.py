"""Reports of many runs: a job summary, and a page with their paths side by side."""
