"""A plugin's commands. Codex offers each as a skill, unless it needs more than plain text."""

from rules.formats.patterns import late
from rules.model.definition import Fault
from rules.model.fix import decode
from rules.model.words import code

FRONTMATTER = late(r"(?s)\A\ufeff?---\s*?\n(.*?)\n---")
DESCRIPTION = late(r"(?m)^[\"']?description\b")
UNFILLED = late(r"\$ARGUMENTS|\$[1-9]|\{\{[^{}\n]{1,40}\}\}|!`[^`\n]{1,40}`")
OUTCOME = "does not offer this command"


def command_fault(data: bytes) -> Fault | None:
    """Why Codex leaves it out. It also leaves out a long one, and one that attaches a file."""
    text = decode(data)
    head = FRONTMATTER.match(text)
    if not head or not DESCRIPTION.search(head[1]):
        return Fault("undescribed", "it has no `description`", remedy="Add one.", outcome=OUTCOME)
    if found := UNFILLED.search(text, head.end()):
        line = text.count("\n", 0, found.start()) + 1
        reason = f"it makes a skill of it, where nothing fills in {code(found[0])}"
        return Fault("unfilled", reason, line, line, "Say it in words.", outcome=OUTCOME)
    return None
