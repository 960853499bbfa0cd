"""Where Gemini CLI looks for its files."""

HOME = ".gemini"
SKILL_HOMES = (".agents", HOME)  # best first
SIGNS = tuple(
    f"{HOME}/{name}" for name in ("agents", "agent", "skills", "commands", "settings.json")
)
SETTINGS = ".gemini/settings.json"
MANIFEST = "gemini-extension.json"
