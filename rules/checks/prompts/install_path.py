from collections.abc import Iterator
from functools import partial

from rules.analysis.prompts.installed import Snag, Stranded, find_stranded
from rules.analysis.prompts.moves import rewriting
from rules.checks.examples import agent
from rules.checks.spots import Spot, gather
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Scope
from rules.model.finding import Hit, Severity, SharedCause
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code

FAULTS = {
    Snag.OUTSIDE: "{path} lies outside the plugin's folder, so {host} does not install it.",
    Snag.RELATIVE: "Once the plugin is installed, {path} is looked for in the user's project.",
    Snag.BY_HAND: "{host} does not install a plugin's skills at {path}.",
    Snag.PERSONAL: "{path} is there only on its author's machine.",
    Snag.UNREPLACED: "{host} does not replace the variable in {path} here, and the shell has no "
    "such variable.",
}


def _example(path: str) -> dict[str, str]:
    body = f"First read `{path}`."
    return {
        "kit/.claude-plugin/plugin.json": '{"name": "kit"}\n',
        "kit/agents/reviewer.md": agent("reviewer", "Use to review a diff.", body=body),
        "kit/notes/style.md": "Be brief.\n",
    }


@rule(
    "install-path",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A prompt gives a path that works in the repository, and fails where the prompt is used, "
    "or that leads through its author's home folder.",
    why="A plugin is copied to a cache without the files around it, and runs in its user's "
    "project. The host replaces a folder's variable only in its braced form, and only in a skill "
    "or a plugin. A path counts when its file is in the repository, and the prompt runs it "
    "or reads it. Relative paths are judged in the commands of every host's plugins, and in the "
    "agents and skills of Claude Code's.",
    fix="Writes the path by way of the variable that the host replaces, or from the project.",
    bad=_example("../notes/style.md"),
    good=_example("${CLAUDE_PLUGIN_ROOT}/notes/style.md"),
)
def check(view: View) -> Iterator[Hit]:
    for prompt in _installed(view):
        found = list(find_stranded(view.fleet, prompt))
        if not found:
            continue
        old = set()
        if view.before and (was := view.earlier(prompt)):
            old = {stranded.written for stranded in find_stranded(view.before.fleet, was)}
        yield from _hits(prompt, found, old)


def _installed(view: View) -> Iterator[Definition]:
    """For each file, the first host's reading that is in a plugin, or else in the project."""
    for path, readings in view.by_path.items():
        usable = [d for d in readings if d.is_sound and d.is_hosted and d.document.body]
        if not usable or not in_project(path):
            continue
        is_shipped = any(d.scope is Scope.PLUGIN for d in view.fleet.readings_of(usable[0].real))
        scope = Scope.PLUGIN if is_shipped else Scope.PROJECT
        yield from [d for d in usable if d.scope is scope][:1]


def _hits(prompt: Definition, found: list[Stranded], old: set[str]) -> Iterator[Hit]:
    """One hit for the file, whose fix mends every path: they share their cause."""
    spots = [Spot(each.line, each.written, _message(prompt, each)) for each in found]
    lead, *followers = gather(prompt.path, spots, "", old)
    if all(each.mended for each in found):
        edits = [(each.line, each.written, each.mended or "") for each in found]
        title = "Write a path that holds wherever it is used"
        lead = lead._replace(fixes=partial(rewriting, title, prompt.document, edits))
    # Whoever wrote one of a plugin's paths in this way has written the others so too.
    snags = sorted({each.snag.name for each in found})
    yield lead._replace(cause=SharedCause(f"{prompt.root} {snags}", "Paths fail in the same way"))
    yield from followers


def _message(prompt: Definition, stranded: Stranded) -> str:
    host = host_of(prompt).short_title
    fault = FAULTS[stranded.snag].format(path=code(stranded.written), host=host)
    if stranded.mended:
        return f"{fault} Write {code(stranded.mended)}."
    if stranded.snag is Snag.OUTSIDE:
        return f"{fault} Move the file into the plugin."
    return f"{fault} Give a path that holds where the {prompt.kind} is used."
