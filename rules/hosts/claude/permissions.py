"""Permission rules such as `Bash(git diff:*)`, as in `allowed-tools` and the settings."""

from collections.abc import Iterator
from typing import NamedTuple

from rules.hosts.claude.settings import SETTINGS, parse_settings
from rules.hosts.claude.tools import resolve_tool
from rules.hosts.tool_lists import split_tools
from rules.model.definition import Document
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Unreadable

SHELL = "Bash"


class PermissionRule(NamedTuple):
    written: str
    tool: str  # with an alias resolved. Of a rule that is never closed, all of its text
    specifier: str  # what stands in the parentheses; empty if it covers every use of the tool

    @property
    def is_whole_tool(self) -> bool:
        return not self.specifier

    @property
    def prefix(self) -> str | None:
        """The words before a closing `:*`. A star among them is only a star."""
        return self.specifier[:-2] if self.specifier.endswith(":*") else None

    def matches_command(self, command: str) -> bool:
        """Whether it covers a shell command. The text is compared as written, quotes included."""
        if self.tool != SHELL:
            return False
        if self.is_whole_tool:
            return True
        if self.prefix is not None:
            return f"{command} ".startswith(f"{self.prefix} ")
        # `git diff *` covers a bare `git diff` too.
        return _fits(command, self.specifier) or self.specifier == f"{command} *"


class StandingPermissions(NamedTuple):
    allowed: list[str]
    mode: str


def parse_rule(written: str) -> PermissionRule:
    name, parenthesis, rest = written.partition("(")
    if parenthesis and not (name and rest.endswith(")")):
        return PermissionRule(written, written, "")
    specifier = rest[:-1].replace("\\(", "(").replace("\\)", ")")
    return PermissionRule(written, resolve_tool(name).name, "" if specifier == "*" else specifier)


def pre_approved(document: Document) -> tuple[PermissionRule, ...]:
    """What a skill or a command may do without asking, while it runs."""
    return tuple(map(parse_rule, split_tools(document.get("allowed-tools"))))


def project_permissions(fleet: Fleet, root: str) -> Iterator[tuple[str, StandingPermissions]]:
    """By path, what the settings of a package and of its repository allow."""
    for path in dict.fromkeys((SETTINGS, join(root, SETTINGS))):
        try:
            values = fleet.sources.parsed(path, parse_settings).get("permissions")
        except Unreadable:
            continue
        if isinstance(values, dict):
            listed = values["allow"] if isinstance(values.get("allow"), list) else []
            allowed = [rule for rule in listed if isinstance(rule, str)]
            yield path, StandingPermissions(allowed, str(values.get("defaultMode")))


def _fits(text: str, pattern: str) -> bool:
    """A star stands for any run of characters. A regular expression could take forever here."""
    if "*" not in pattern:
        return text == pattern
    first, *middle, last = pattern.split("*")
    position = len(first)
    for part in middle:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return text.startswith(first) and text[position:].endswith(last)
