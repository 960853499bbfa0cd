import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from rules.checks.loading.hits import fault_hit
from rules.checks.loading.restoring import frontmatter_restored, with_restoring
from rules.hosts.causes import BESIDE_LISTED, UNCHECKED, Cause, find_causes, hosts_do
from rules.hosts.registry import host_label, runtimes
from rules.model.definition import Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fix import decode
from rules.model.fleet import Fleet
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import sentences

# A host that looks inside skills too meets the templates that they ship.
SAMPLE_IN_A_SKILL = re.compile(r"/skills/.+/(?:assets|examples|references|templates)/.*SKILL\.md$")
ID = "not-loaded"
AGENT = ".codex/agents/reviewer.toml"
HEAD = 'name = "reviewer"\ndescription = "Use to review a change before it is merged."\n'


@rule(
    ID,
    Severity.ERROR,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    breaks=True,
    stops_early=True,
    what="A host that the project uses skips an agent, a skill or a command.",
    why="The host carries on without the file, at most with a line in a log, so people keep "
    "relying on an agent or a skill that is not there.",
    bad={AGENT: HEAD + 'prompt = "You review one change and report on it."\n'},
    good={AGENT: HEAD + 'developer_instructions = "You review one change and report on it."\n'},
    fix="Mends the cause where the author's meaning is clear, and keeps every word. It restores "
    "frontmatter or a key that the change deleted.",
)
def check(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    causes = [with_restoring(view, cause) for cause in find_causes(view.definitions, fleet)]
    for cause in causes:
        if cause.skippers:
            yield _hit(cause, _skipped(cause), _severity(fleet, cause))
        elif cause.fault.outcome:
            yield _hit(cause, f"{host_label(cause.losers[0])} {cause.fault.outcome}")
    yield from _in_unused_hosts(view, reported={cause.real for cause in causes})
    yield from _stripped(view)
    yield from _emptied(view)


def _stripped(view: View) -> Iterator[Hit]:
    """A file that looks like a README is passed over, unless it was an agent until now."""
    agents = {d.key: d for d in view.before.sound(Kind.AGENT)} if view.before else {}
    for path, readings in view.by_path.items() if agents else ():
        lost = [d.host for d in readings if d.key in agents and not d.is_sound]
        is_explained = any(d.faults or d.document.get("description") for d in readings)
        if lost and path in view.changed and not is_explained:
            outcome = f"{hosts_do(lost, 'skip')} this agent: its frontmatter is gone"
            restore = partial(
                frontmatter_restored, agents[lost[0], path].document, readings[0].document
            )
            message = sentences(outcome, "Restore it, or delete the file.")
            yield Hit(path, 1, 1, message, fixes=restore)


def _emptied(view: View) -> Iterator[Hit]:
    """Outside a host's folder, a file without frontmatter is not even taken for an agent."""
    fleet = view.fleet
    agents = {d.path: d for d in view.before.sound(Kind.AGENT)} if view.before else {}
    for path in sorted(view.changed.intersection(agents)):
        was = agents[path]
        if was.scope is not Scope.COLLECTION or path in fleet.by_path:
            continue
        with suppress(Unreadable):
            text = decode(fleet.sources.read(path)).strip("\ufeff \t\r\n")
            is_bare = path.endswith(".md") and was.document.fields and "description" not in text
            if not text or is_bare:
                lack = "its frontmatter is gone" if text else "the file is empty"
                outcome = f"{hosts_do([was.host], 'skip')} this agent once it is installed: {lack}"
                message = sentences(outcome, "Restore it, or delete the file.")
                yield Hit(path, 1, 1, message, severity=Severity.WARNING)


def _in_unused_hosts(view: View, reported: set[str]) -> Iterator[Hit]:
    """A host that the project does not use may read the same folder, with a stricter parser."""
    fleet = view.fleet
    unused = [host for host in runtimes() if host.id not in fleet.targets - fleet.presumed]
    for definition in view.sound():
        # For a file that its own host has to repair, not-portable says as much.
        if definition.real in reported or definition.document.repaired:
            continue
        for host in unused:
            if fault := host.would_skip(definition, fleet.config):
                cause = Cause(definition.path, fault.cause, [(definition, fault)])
                yield _hit(cause, f"{host.label} {fault.outcome}", Severity.NOTICE)
                break


def _skipped(cause: Cause) -> str:
    if cause.fault.cause in UNCHECKED:  # what a host would do with it is not known
        return f"reaudit cannot check this {cause.kind}"
    definition, fault = cause.met[0]
    if fault.outcome and not definition.is_sound:
        return f"{host_label(definition.host)} {fault.outcome}"
    lost = f", and {hosts_do(cause.losers, 'lose')} its fields" if cause.losers else ""
    return f"{hosts_do(cause.skippers, 'skip')} this {cause.kind}{lost}"


def _hit(cause: Cause, outcome: str, severity: Severity | None = None) -> Hit:
    fault = cause.fault
    message = sentences(f"{outcome}: {fault.reason}", fault.remedy)
    hit = fault_hit(cause.path, fault, message, severity)
    return hit._replace(subject=cause.subject, fixes=cause.fixes)


def _severity(fleet: Fleet, cause: Cause) -> Severity | None:
    if all(definition.is_borrowed for definition, _ in cause.met):
        return Severity.NOTICE  # written for another host, where it works
    if SAMPLE_IN_A_SKILL.search(cause.path):
        return Severity.NOTICE
    if cause.fault.cause == BESIDE_LISTED:
        return Severity.WARNING
    presumed = fleet.presumed
    if cause.losers or not presumed.issuperset(cause.skippers):
        return None
    # Those that skip the file are only guessed, and the project may well use one that loads it.
    loads = any(d.is_sound and d.is_hosted for d in fleet.by_path[cause.path])
    return Severity.WARNING if loads else None
