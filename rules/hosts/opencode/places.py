"""Where OpenCode looks for its files."""

HOME, USER_HOME = ".opencode", ".config/opencode"
CONFIGS = ("opencode.json", "opencode.jsonc")
PARTS = ("agents", "agent", "modes", "mode", "commands", "command", "skills", "skill", *CONFIGS)
SIGNS = (*(f"{HOME}/{part}" for part in PARTS), *CONFIGS)
SHARED = (".claude", ".agents")
SHARED_SKILLS = tuple(f"{folder}/skills" for folder in SHARED)
