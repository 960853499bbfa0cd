"""What hooks, servers and grants run, and what a change does to them."""
