"""Load-time shell that aborts its skill or command before the model has a turn."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import partial

from rules.formats import edits
from rules.formats.patterns import late
from rules.formats.shell import ShellCommand, ShellScript, read_shell
from rules.hosts.claude.approval import CommandRefusal, refusals
from rules.hosts.claude.arguments import declared_names
from rules.hosts.claude.permissions import SHELL, parse_rule, pre_approved, project_permissions
from rules.hosts.host import InlineShell
from rules.hosts.placeholders import ARGUMENT, unquoted_argument
from rules.model.definition import Definition, Document, Scope
from rules.model.finding import Hit
from rules.model.fix import Fix
from rules.model.fleet import Fleet
from rules.model.paths import join
from rules.model.snapshot import Unreadable
from rules.model.sources import in_project
from rules.model.words import code, count, series

INTERPRETERS = ("bash", "node", "python", "python3", "sh", "zsh")
ALWAYS_FILLED = ("${CLAUDE_EFFORT}", "${CLAUDE_PROJECT_DIR}", "${CLAUDE_SESSION_ID}")
FILLED_IN_PLUGINS = ("${CLAUDE_PLUGIN_DATA}", "${CLAUDE_PLUGIN_ROOT}")
BARE_SHELLS = frozenset({"sh", "bash", "zsh", "python", "python3", "node"})
USER_OPTION = late(r"\$\{user_config\.\w+\}")
UNASKED_MODES = ("auto", "bypassPermissions")


def shell_faults(
    fleet: Fleet, definition: Definition, commands: Sequence[InlineShell]
) -> Iterator[Hit]:
    if definition.document.get("shell") == "powershell":
        return
    hits = [(each, hit) for each in commands if (hit := _fault(fleet, definition, each))]
    yield from (hit for each, hit in hits if not each.is_shown)
    if examples := [(each, hit) for each, hit in hits if each.is_shown]:
        yield _examples(definition, examples)


def _examples(definition: Definition, examples: list[tuple[InlineShell, Hit]]) -> Hit:
    first, hit = examples[0]
    message = (
        f"Claude Code runs {code(first.command, 60)} as this {definition.kind} starts, although it "
        "stands in an example, and aborts when it is refused or fails. If it is only an example, "
        "put a space after the `!`."
    )
    if len(examples) > 1:
        message += f" The same goes for {count(len(examples) - 1, 'other example')}."
    subject = "\n".join(sorted({hit.subject for _, hit in examples}))
    return hit._replace(message=message, subject=subject, fixes=None)


def _fault(fleet: Fleet, definition: Definition, inline: InlineShell) -> Hit | None:
    text = USER_OPTION.sub("option", inline.command.replace("\r\n", "\n"))
    script = read_shell(text)
    aborts = f"Claude Code aborts this {definition.kind} as it starts"
    hit = Hit(definition.path, inline.line, inline.end_line, "", " ".join(text.split())[:200])
    if script.problem:
        reason = f"{code(text, 60)} cannot be parsed, as {script.problem.reason}"
        return hit._replace(message=f"{aborts}: {reason}. Correct the command.")
    if problem := _script_problem(fleet, definition, text, script):
        return hit._replace(message=f"{aborts}: {problem}")
    if refused := _refused(fleet, definition, text, script):
        lacking = [each.unapproved for each in refused if each.unapproved]
        # A rule for a bare shell would approve whatever is piped into it.
        is_piped = not BARE_SHELLS.isdisjoint(lacking)
        grants = [] if is_piped else [_rule_for(command) for command in lacking]
        way_out = "Move the command into a script, and approve that under `allowed-tools`."
        if grants:
            way_out = f"Add {series([*map(code, grants)])} to `allowed-tools`."
        elif refused[0].placeholder:
            way_out = f"Write {code(refused[0].placeholder)}, which is filled in first."
        message = (
            f"{aborts}, unless the user's own settings allow this command: "
            f"{refused[0].reason}. {way_out}"
        )
        return hit._replace(message=message, fixes=partial(_grant, definition.document, grants))
    if bare := unquoted_argument(script):
        message = (
            f"{code(bare)} is pasted into this shell command as typed, so an apostrophe in the "
            f"arguments aborts the {definition.kind}. Put it in double quotes, or have the model "
            "run the command."
        )
        return hit._replace(message=message, subject=f"unquoted {hit.subject}")
    return None


def _refused(
    fleet: Fleet, definition: Definition, text: str, script: ShellScript
) -> list[CommandRefusal]:
    document = definition.document
    rules = list(pre_approved(document))
    arguments = ("ARGUMENTS", *"0123456789", *declared_names(document))
    filled = [*ALWAYS_FILLED, *(f"${name}" for name in arguments)]
    if definition.folder is not None:
        filled.append("${CLAUDE_SKILL_DIR}")
    if definition.scope in (Scope.PLUGIN, Scope.COLLECTION):
        filled += FILLED_IN_PLUGINS
    else:
        for _, settings in project_permissions(fleet, definition.root):
            if settings.mode in UNASKED_MODES:
                return []
            rules += map(parse_rule, settings.allowed)
    return refusals(text, script, rules, filled)


def _rule_for(command: str) -> str:
    """The narrowest rule: the command itself, up to the first word that can vary."""
    words = command.split(" ")
    for index, word in enumerate(words):
        if index and (ARGUMENT.search(word) or not set(word).isdisjoint("()*\n")):
            return f"{SHELL}({' '.join(words[:index])} *)"
    return f"{SHELL}({command})"


def _grant(document: Document, grants: list[str]) -> list[Fix]:
    """Only for exact rules. How much more to allow is for the author to say."""
    if not grants or any(grant.endswith("*)") for grant in grants):
        return []
    entries = [*(rule.written for rule in pre_approved(document)), *grants]
    is_list = isinstance(document.get("allowed-tools"), list)
    title = f"Approve {series([*map(code, grants)])}"
    return edits.set_value(
        document, "allowed-tools", entries if is_list else ", ".join(entries), title
    )


def _script_problem(
    fleet: Fleet, definition: Definition, text: str, script: ShellScript
) -> str | None:
    """Two sentences on a script that cannot be started. Any other command might make up for it."""
    if len(script.commands) != 1 or not in_project(definition.path) or "||" in text:
        return None
    command, project = script.commands[0], fleet.sources.project
    is_interpreted = command.name in INTERPRETERS and bool(command.arguments)
    path = _script_path(definition, command, is_interpreted)
    if path is None:
        return None
    try:
        if project.exists(path):
            if is_interpreted or project.entry(path).is_executable is not False:
                return None
            return f"{code(path)} is not executable. Commit it with `chmod +x`."
    except Unreadable:
        return None
    # A file that is missing from a skill's own folder is a broken reference.
    if "CLAUDE_SKILL_DIR" in text:
        return None
    return f"the script {code(path)} does not exist. Correct the path, or add the script."


def _script_path(definition: Definition, command: ShellCommand, is_interpreted: bool) -> str | None:
    """Where in the repository the script lies that a command starts, if that is certain."""
    if not command.words:
        return None
    written = command.words[1 if is_interpreted else 0].text
    folders = {"${CLAUDE_SKILL_DIR}": definition.folder}
    if definition.scope is Scope.PLUGIN:
        folders["${CLAUDE_PLUGIN_ROOT}"] = definition.root
    elif definition.scope is Scope.PROJECT:
        folders |= dict.fromkeys(("${CLAUDE_PROJECT_DIR}", "."), definition.root)
        written = f"./{written}" if written.startswith((".claude/", "scripts/")) else written
    first, _, rest = written.partition("/")
    folder = folders.get(first)
    if folder is None or not rest or not set(rest).isdisjoint("$*?"):
        return None
    path = posixpath.normpath(join(folder, rest))
    is_built = not {"..", "node_modules", ".venv", "bin", "build", "dist"}.isdisjoint(
        path.split("/")
    )
    return None if is_built else path
