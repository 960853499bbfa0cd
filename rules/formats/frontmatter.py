"""Find a Markdown file's frontmatter, both as a strict reader does and as its author meant it."""

import re
from typing import NamedTuple

from rules.model.fix import Fix, decode, encode, fix_between, split_lines

BOM = "\ufeff"
FENCED = re.compile(r"---[ \t]*\r?\n((?:.*+\n)*?)---[ \t]*(?:\r?\n|\r?\Z)")
CODE_FENCE = re.compile(r"```\w*\r?\n(.*\n)```\s*", re.DOTALL)  # as pasted from a chat
CLOSER = re.compile(r"-{3,}\s*$")

# Keys that some host reads. They tell a field from a line of prose that has a colon in it.
TEXT_KEYS = frozenset({"description", "when_to_use", "initialPrompt", "compatibility"})
LIST_KEYS = frozenset({"tools", "disallowedTools", "allowed-tools", "skills", "paths"})
KNOWN_KEYS = (
    TEXT_KEYS
    | LIST_KEYS
    | {"name", "model", "color", "hooks", "mcpServers", "mcp-servers", "permissionMode", "effort"}
    | {"maxTurns", "memory", "isolation", "background", "argument-hint", "license", "metadata"}
    | {"disable-model-invocation", "user-invocable", "allowedTools", "disallowed-tools"}
    | {"permission", "mode", "temperature", "top_p", "steps", "maxSteps", "disable", "hidden"}
    | {"max_turns", "timeout_mins", "mcp_servers", "display_name", "subtask"}
)


class Cut(NamedTuple):
    yaml: str  # starts on line 2
    body: str
    body_line: int


def cut(text: str) -> Cut | None:
    """What lies between `---` on line 1 and the next line that is `---`."""
    match = FENCED.match(text)
    return match and Cut(match[1], text[match.end() :], match[0].count("\n") + 1)


class Lines(NamedTuple):
    """A file's lines, to be edited. Bytes that are not UTF-8 survive."""

    data: bytes
    lines: list[str]

    @classmethod
    def of(cls, data: bytes) -> "Lines":
        return cls(data, split_lines(decode(data)))

    @property
    def newline(self) -> str:
        return "\r\n" if self.lines and self.lines[0].endswith("\r\n") else "\n"

    @property
    def closer(self) -> int | None:
        """The index of the line that was meant to end the frontmatter."""
        return next((i for i, line in enumerate(self.lines) if i and CLOSER.match(line)), None)

    def fix(self, title: str, start: int, end: int, new: list[str], *touches: str) -> list[Fix]:
        """Put `new` in place of `lines[start:end]`. New lines with no ending get the file's."""
        ended = [line if line.endswith("\n") else line + self.newline for line in new]
        head = self.lines[:start]
        if head and not head[-1].endswith("\n"):
            head[-1] += self.newline
        return self.rewrite(title, "".join([*head, *ended, *self.lines[end:]]), *touches)

    def rewrite(self, title: str, text: str, *touches: str) -> list[Fix]:
        fix = fix_between(title, self.data, encode(text), touches)
        return [fix] if fix else []
