"""How much a grant or a command can really do."""

import re

from rules.analysis.parts.scripts import INTERPRETER, SHELLS
from rules.model.parts import FETCH, READ, SHELL, Permission

# With any arguments, each of these runs any command.
LAUNCHERS = (
    "awk bun bunx command deno docker_run docker_exec env eval exec fish lua nice nohup npx "
    "npm_exec osascript pipx_run pnpm_dlx pnpm_exec poetry_run powershell ssh sudo time timeout "
    "uv uv_run uvx watch xargs yarn_dlx"
)
READERS = (
    "[ basename cat cd column cut date df diff dirname du echo false file find grep head "
    "hostname id jq ls nl printf ps pwd readlink realpath rg sleep sort stat tail test tr tree "
    "true type uname uniq wc which whoami"
)
READING_VERBS = {
    "git": "blame branch check-ignore describe diff grep log ls-files ls-tree merge-base "
    "remote_get-url remote_-v rev-list rev-parse shortlog show status symbolic-ref worktree_list",
    "gh": "auth_status issue_list issue_view label_list pr_checks pr_diff pr_list pr_status "
    "pr_view release_list release_view repo_view run_list run_view search workflow_list",
}
WRITING_OPTIONS = frozenset({"-exec", "-execdir", "-delete", "-ok", "--output", "--pre", "-D"})
COMPOUND = frozenset(">;&|`(")
OPEN_ENDED = ("ps*", "tr*", "cd*", "id*")  # these also match such programs as `psql`
READING_TOOL = re.compile(
    r"mcp__.*__(?:\w+?_)?(?:get|list|read|search|find|query-docs|describe|view|resolve)(?:[_-]|$)"
)


def real_reach(grant: Permission) -> Permission:
    """What a grant really allows: the whole shell if it names an interpreter, or else itself."""
    if grant.tool != SHELL or "*" not in grant.pattern:
        return grant
    fixed = grant.pattern.partition("*")[0]
    words = fixed.split()
    if not words:
        return Permission(SHELL) if grant.pattern.strip("* ") == "" else grant
    # Only where the free text starts a word: `python tools/*` runs those tools alone.
    if len(words) > 1 and not fixed.endswith(" "):
        return grant
    names = [words[0].rpartition("/")[2], *(w for w in words[1:] if not w.startswith("-"))]
    if names[:2] == ["uv", "run"] and len(names) > 2:
        names = names[2:]
    program = "_".join(names)
    is_any = program in LAUNCHERS.split() or program in SHELLS or INTERPRETER.fullmatch(program)
    return Permission(SHELL) if is_any else grant


def only_reads(grant: Permission) -> bool:
    if grant.tool == SHELL:
        words = grant.pattern.partition("*")[0].split()
        is_open = grant.pattern.startswith(OPEN_ENDED)
        return _is_reader(words) and not is_open and COMPOUND.isdisjoint(grant.pattern)
    if grant.tool == FETCH:
        return grant.pattern != "*"  # any address at all can also carry data out
    if grant.tool == READ:
        return not grant.pattern.startswith(("~", "//"))
    return bool(READING_TOOL.match(grant.tool))


def script_only_reads(script: str) -> bool:
    from rules.formats.shell import read_shell  # late: it loads a parser

    parsed = read_shell(script)
    for command in parsed.commands:
        outputs = (each for each in command.redirections if ">" in each.operator)
        writes = any(each.target.text not in ("/dev/null", "1", "2") for each in outputs)
        if writes or command.assignments or not _is_reader([w.text for w in command.words]):
            return False
    return parsed.problem is None


def _is_reader(words: list[str]) -> bool:
    if not words or not WRITING_OPTIONS.isdisjoint(word.partition("=")[0] for word in words):
        return False
    verbs = READING_VERBS.get(words[0], "").split()
    is_reading = "_".join(words[1:2]) in verbs or "_".join(words[1:3]) in verbs
    return words[0] in READERS.split() or is_reading or words[1:] == ["--version"]
