"""Where Copilot looks for its files."""

OWN = (".github/agents", ".github/agent", ".github/skills")
# Best first. A better folder wins even if a worse one lies nearer.
AGENT_FOLDERS = (".github/agents", ".claude/agents")
SKILL_FOLDERS = (".github/skills", ".agents/skills", ".claude/skills")
USER_SKILL_FOLDERS = (".copilot/skills", ".agents/skills")
PLUGIN = ".github/plugin/plugin.json"
OWN_MANIFESTS = (PLUGIN, ".plugin/plugin.json")
MARKETPLACES = (".github/plugin/marketplace.json", ".plugin/marketplace.json")
LOOSE_MARKETPLACE = "marketplace.json"
HOOKS, SETTINGS, SERVERS = ".github/hooks", ".github/copilot/settings.json", ".github/mcp.json"
PART_SIGNS = (HOOKS, ".github/copilot", SERVERS)
