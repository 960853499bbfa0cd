from collections.abc import Iterator

from rules.analysis.listing import CHARACTERS_PER_TOKEN
from rules.analysis.prompts.bearings import prompts
from rules.analysis.prompts.size import MOST_LINES, MOST_TOKENS, is_over_budget
from rules.checks.examples import agent
from rules.model.finding import Hit, Severity
from rules.model.rule import SKILLS_AND_COMMANDS, Reach, rule
from rules.model.view import View
from rules.model.words import count


def _example(lines: int) -> dict[str, str]:
    body = "Check the next item of the release.\n" * lines
    return {".claude/skills/release/SKILL.md": agent("release", "Use to cut a release.", body=body)}


@rule(
    "prompt-size",
    Severity.NOTICE,
    reach=Reach.FILE,
    kinds=SKILLS_AND_COMMANDS,
    what=f"A change grows a skill or a command past {MOST_LINES} lines or {MOST_TOKENS:,} tokens.",
    why="The whole body is sent on each use, and stays in the conversation. The budget is the one "
    "that the Agent Skills specification advises, and no host enforces it. A token is taken to be "
    f"{CHARACTERS_PER_TOKEN} characters.",
    before=_example(1),
    bad=_example(MOST_LINES + 1),
    good=_example(2),
)
def check(view: View) -> Iterator[Hit]:
    for prompt in prompts(view) if view.before else ():
        body, was = prompt.document.body, view.earlier(prompt)
        old = was.document.body if was else ""
        if not is_over_budget(body) or is_over_budget(old) or (was and not was.is_sound):
            continue
        if was is None and prompt.real not in view.changed:
            continue  # it was there already, and a host has only now come to read it
        lines, tokens = count(len(body.splitlines()), "line"), len(body) // CHARACTERS_PER_TOKEN
        start = f"grows from {len(old.splitlines()):,} to" if was else "has"
        message = (
            f"This {prompt.kind} {start} {lines}, and costs about {round(tokens, -2):,} tokens on "
            f"each use. The budget is {MOST_LINES} lines or {MOST_TOKENS:,} tokens. Move detail "
            "into files that the model reads when it needs them."
        )
        line = prompt.document.body_line
        yield Hit(prompt.path, line, line, message)
