from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from rules.analysis.parts.prompt_scripts import started_scripts
from rules.analysis.parts.script_faults import with_line_feeds
from rules.analysis.prompts.bearings import prompts
from rules.checks.examples import agent
from rules.model.definition import Definition
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code


def _example(newline: str) -> dict[str, str]:
    skill = agent("release", "Use to cut a release.", body="Run `${CLAUDE_SKILL_DIR}/tag.sh`.")
    folder = ".claude/skills/release"
    return {f"{folder}/SKILL.md": skill, f"{folder}/tag.sh": f"#!/bin/sh{newline}date{newline}"}


@rule(
    "script-cannot-start",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A prompt starts a script that is not executable, or whose `#!` line ends in CRLF.",
    why="On Linux and macOS the command fails, and the model must find another way or do "
    "without. A script that the prompt gives to an interpreter, as in `python3 check.py`, does "
    "not count.",
    bad=_example("\r\n"),
    good=_example("\n"),
    fix="Saves the script with LF line endings. No suggestion can change a file's mode.",
)
def check(view: View) -> Iterator[Hit]:
    for prompt in prompts(view):
        for path in started_scripts(view.fleet, prompt) if prompt.is_sound else ():
            with suppress(Unreadable):
                yield from _hits(view, prompt, path)


def _hits(view: View, prompt: Definition, path: str) -> Iterator[Hit]:
    project = view.fleet.sources.project
    entry = project.entry(path)
    data = project.read(path)
    if not data.startswith(b"#!"):
        return
    starts = f"The {prompt.kind} {code(prompt.label)} starts this script directly"
    if entry.is_executable is False and "chmod" not in prompt.document.body:
        message = (
            f"{starts}, but it is not executable, so the command fails with `Permission denied`. "
            "Run `git update-index --chmod=+x` on it, or name its interpreter in the prompt."
        )
        yield Hit(entry.path, 1, 1, message, f"mode:{prompt.label}")
    # Where the prompt has CRLF too, git has most likely converted the whole checkout.
    elif data.partition(b"\n")[0].endswith(b"\r") and b"\r\n" not in prompt.document.data:
        message = (
            f"{starts}, but it is saved with CRLF, so its interpreter is not found on Linux or "
            "macOS. Save it with LF line endings, and keep them with `eol=lf` in `.gitattributes`."
        )
        fixes = partial(with_line_feeds, data)
        yield Hit(entry.path, 1, 1, message, f"crlf:{prompt.label}", fixes=fixes)
