"""Where Codex looks for its files."""

FOLDERS = (".agents/skills", ".codex/skills")
MANIFEST_FOLDERS = (".codex-plugin", ".claude-plugin", ".cursor-plugin")
MANIFESTS = tuple(f"{folder}/plugin.json" for folder in MANIFEST_FOLDERS)
PLUGIN = MANIFESTS[0]
MARKETPLACE = ".agents/plugins/marketplace.json"
