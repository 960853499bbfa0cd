"""Files for these rules' examples."""

from rules.checks.examples import agent


def skill_with(body: str) -> dict[str, str]:
    text = agent("changelog", "Use to draft a changelog entry.", body=body)
    return {".claude/skills/changelog/SKILL.md": text}
