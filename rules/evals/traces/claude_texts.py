"""Tell apart the texts that Claude Code records as the user's. Only some are prompts."""

import re

INTERRUPTED = "The user interrupted the run."
_HEAD = 1000
_COMMAND = re.compile(r"<command-name>/?([^<]{1,200})</command-name>")
_SKILL_TEXT = re.compile(r"Base directory for this skill: (?:.*[/\\])?(.+)")
_CONTEXT = re.compile(r"\s*<(ide_\w+|system-reminder)>.*?</\1>\s*", re.DOTALL)


def typed_command(said: str) -> tuple[str, str] | None:
    """A slash command's name, and the command as the user typed it."""
    typed = _COMMAND.search(said[:_HEAD]) if said.lstrip().startswith("<") else None
    if typed is None:
        return None
    arguments = said.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return typed[1], f"/{typed[1]} {arguments}".strip()


def skill_folder(said: str) -> str:
    """The name of the folder, if this is a skill's text."""
    found = _SKILL_TEXT.match(said[:_HEAD])
    return found[1].strip() if found else ""


def is_local(said: str) -> bool:
    """Whether it echoes what the user ran without the model."""
    return said.startswith(("<local-command", "<bash-"))


def is_notification(said: str) -> bool:
    return said.startswith("<task-notification>")


def interrupts(said: str) -> bool:
    return said.startswith(("[Request interrupted", "The user doesn't want to proceed"))


def prompt(said: str) -> str:
    """The user's own words, without the context that an editor puts before them."""
    start = 0
    while context := _CONTEXT.match(said, start):
        start = context.end()
    return said[start:]
