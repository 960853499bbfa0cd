"""Files for the rules' examples."""


def agent(name: str, description: str, *fields: str, body: str = "You review changes.") -> str:
    lines = ["---", f"name: {name}", f"description: {description}", *fields, "---", body]
    return "\n".join(lines) + "\n"


def reviewer(*fields: str) -> dict[str, str]:
    """A project with one Claude Code agent that has these frontmatter lines."""
    return {".claude/agents/reviewer.md": agent("reviewer", "Use to review a diff.", *fields)}


def command(*fields: str, body: str = "Ship the change.") -> dict[str, str]:
    """A project with one Claude Code command that has these frontmatter lines."""
    lines = ["---", "description: Ship a change", *fields, "---", body]
    return {".claude/commands/ship.md": "\n".join(lines) + "\n"}
