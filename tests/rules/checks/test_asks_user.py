import pytest

from rules.model.fix import apply_fixes
from tests.support.files import agent, report

PATH = ".claude/agents/helper.md"


def files(body, extra=""):
    return {PATH: agent("helper", extra=extra, body=body)}


def found(project, **options):
    return [f for f in report(project, **options).findings if f.rule == "asks-user"]


@pytest.mark.parametrize(
    "body",
    [
        "Ask the user which branch to use.",
        "Always confirm before proceeding.",
        "- **Wait for the user to approve the plan.**",
        "Show the diff and get explicit confirmation before you apply it.",
        "3. Confirm the release date with the user.",
        "If the ticket number is not given, ask for it.",
        "The ticket may be missing. If so, ask.",
        "### Ask clarifying questions",
        "Use `AskUserQuestion` to pick a region.",
        "Never guess; ask the user.",
        "Do not delete anything, and always ask before pushing.",
        'End with the plan, then ask:\n\n> "Shall I go ahead?"',
        "Explain what the change will do and wait for approval.",
        "If the file is not there, search for it or ask the user.",
        "If you cannot:\n- Ask the user for the path",
        "The agent should ask the user first.",
        "Wait for user confirmation.",
        "<workflow>\nAsk the user for a title.\n</workflow>",
    ],
)
def test_an_order_to_ask_is_found(body):
    assert [f.severity for f in found(files(body))] == ["warning"]


@pytest.mark.parametrize(
    "body",
    [
        "Confirm that the tests pass.",
        "When the user asks for a summary, keep it short.",
        "Ask: what could go wrong here?",
        "Never ask the user anything.",
        "**DON'T:** Ask the user to run what you can run.",
        "Read the brief and confirm before proceeding.",
        "On a 401, prompt the user to sign in.",
        "Show a dialog and ask the user to confirm.",
        "## UX rules\n\n- Always confirm before deleting an item",
        "If the scope is unclear, ask for clarification in your report.",
        "Do not stop or ask the user.",
        "You cannot ask the user, so state your assumptions.",
        "Under no circumstances will you ask for permission.",
        "Go ahead, no need to ask for confirmation.",
        "You must not\nask the user for anything.",
        "Never deploy without approval.",
        "If the scope is unclear, ask the team lead.",
        "Get approval from the security group.",
        "- Approval workflows\n- Get approval",
        "The installer should ask the user for a folder.",
        "Check the layout with the user story in mind.",
        'Flag prompts that say "ask the user first".',
        "```\nAsk the user for a name.\n```",
        "<example>\nAsk the user for a name.\n</example>",
        "The command will use your report to:\n1. Ask which rules to keep",
        "Never:\n- Ask the user for a password",
        "As a subagent, you cannot:\n- Ask the user questions",
        "## What you must not do\n\n- Ask the user questions",
        "**Forbidden actions**\n\n- Ask the user for credentials",
        "- \u274c Wait for user confirmation",
        "Do not, under any circumstances, ask the user for input.",
        "Never modify files, run migrations, or ask the user for secrets.",
        "Get the timezone from the user profile.",
        "Check every query built with user input for injection.",
        "Wait for the user menu to be visible.",
        "Apps must request permission before using the camera.",
        "Verify that forms validate input and prompt the user to fix errors.",
        "The main session will present your plan and get approval from the user.",
        "Before flagging an issue, ask whether the user would care.",
        "Return what is missing, so that the caller can stop and ask the user.",
    ],
)
def test_other_talk_of_asking_is_not(body):
    assert found(files(body)) == []


def test_only_claude_code_subagents_are_meant():
    body = "Ask the user for a title.\n"
    codex = f'name = "a"\ndescription = "Use for titles."\ndeveloper_instructions = """{body}"""\n'
    others = {
        ".codex/agents/a.toml": codex,
        ".github/agents/b.agent.md": agent("b", body=body),
        ".claude/skills/c/SKILL.md": agent("c", body=body),
    }
    assert found(others) == []
    assert found(files(body, "initialPrompt: Start.\n")) == []
    assert found(files(body) | {".claude/settings.json": '{"agent": "helper"}'}) == []
    assert found(files(body) | {".claude/settings.json": "[oops"})


@pytest.mark.parametrize(
    ("line", "start", "end"),
    [
        (
            "- Read it. If it is unclear, ask the user. Be brief.",
            "- Read it. If it",
            "stop. Be brief.",
        ),
        (
            "Ask for clarification when two goals conflict.",
            "When two goals conflict, return",
            "stop.",
        ),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_fix_swaps_only_the_order(line, start, end, ending):
    text = files(f"{line}\nMore.\n")[PATH].replace("\n", ending)
    [finding] = found({PATH: text})
    fixed = apply_fixes(text.encode(), [finding.fix]).decode().split(ending)[4]
    assert fixed.startswith(start) and fixed.endswith(end) and "`needs_context`" in fixed


@pytest.mark.parametrize(
    "body",
    [
        "Ask the user for a title.",
        "If it is unclear, ask the user and then write the file.",
        "If it is unclear, ask the user\nand then write the file.",
    ],
)
def test_there_is_no_fix_that_would_change_the_meaning(body):
    assert [f.fix for f in found(files(body))] == [None]


def test_a_file_gets_one_warning_and_it_lands_on_the_change():
    old = "Ask the user for a title.\n\nWork.\n"
    new = old + "\nWait for the user to approve.\n"
    assert [(f.line, f.severity) for f in found(files(new))] == [(5, "warning"), (9, "notice")]
    assert [(f.line, f.severity) for f in found(files(new), before=files(old))] == [(9, "warning")]
    assert found(files(new.replace(old, "")), before=files(new)) == []
