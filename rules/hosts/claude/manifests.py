"""Where Claude Code looks for the manifests of a plugin and a marketplace."""

FOLDER = ".claude-plugin"
PLUGIN = f"{FOLDER}/plugin.json"
MARKETPLACE = f"{FOLDER}/marketplace.json"
