"""Where Claude Code looks for manifests, settings and servers."""

from rules.model.parts import PartKind

FOLDER = ".claude-plugin"
PLUGIN = f"{FOLDER}/plugin.json"
MARKETPLACE = f"{FOLDER}/marketplace.json"
SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
SERVERS = ".mcp.json"
# Where people put hooks and servers, and where they belong.
STRAYS = (
    (PartKind.HOOK, ".claude/hooks.json", SETTINGS[0]),
    (PartKind.SERVER, f".claude/{SERVERS}", SERVERS),
)
PART_FILES = (*SETTINGS, SERVERS, *(path for _, path, _ in STRAYS))
