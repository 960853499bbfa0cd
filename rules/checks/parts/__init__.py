"""Rules about hooks, MCP servers and the settings that hold them."""
