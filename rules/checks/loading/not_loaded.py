import re
from collections.abc import Iterator

from rules.hosts.about import host_label
from rules.hosts.causes import UNCHECKED, Cause, find_causes, hosts_do, real_path, sentences
from rules.hosts.claude import CLAUDE
from rules.hosts.codex.agents import LINKED_FILE
from rules.hosts.copilot import COPILOT
from rules.hosts.copilot.loader import copilot_faults, is_command
from rules.hosts.load import presumed_hosts
from rules.hosts.site import Site
from rules.model.definition import Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Context, rule

# Codex looks inside skills too, and so meets the templates that they ship.
SAMPLE_IN_A_SKILL = re.compile(r"/skills/.+/(?:assets|examples|references|templates)/.*SKILL\.md$")
AGENT = ".codex/agents/reviewer.toml"
HEAD = 'name = "reviewer"\ndescription = "Use to review a change before it is merged."\n'


@rule(
    "not-loaded",
    Severity.ERROR,
    what="A host that the project uses skips an agent or a skill.",
    why="The host carries on without the file, at most with a line in a log, so people keep "
    "relying on an agent or a skill that is not there.",
    bad={AGENT: HEAD + 'prompt = "You review one change and report on it."\n'},
    good={AGENT: HEAD + 'developer_instructions = "You review one change and report on it."\n'},
    fix="Mends the cause where the author's meaning is clear, and keeps every word.",
)
def check(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    for cause in fleet.derive(find_causes):
        if cause.skippers:
            yield _hit(cause, _skipped(cause), _severity(fleet, cause))
        elif cause.fault is LINKED_FILE:
            yield _hit(cause, f"{hosts_do(cause.losers, 'offer')} this agent but cannot spawn it")
    if COPILOT not in fleet.targets - fleet.derive(_presumed):
        yield from _if_copilot_were_used(fleet)
    if context.before:
        yield from _stripped(context, context.before)


def _stripped(context: Context, before: Fleet) -> Iterator[Hit]:
    """A file that looks like a README is passed over, unless it was an agent until now."""
    agents = {d.key for d in before.sound(kind=Kind.AGENT)}
    for path in sorted(context.changed & context.fleet.by_path.keys()):
        readings = context.fleet.by_path[path]
        lost = [d.host for d in readings if d.key in agents and not d.is_sound]
        if lost and not any(d.faults or d.document.get("description") for d in readings):
            outcome = f"{hosts_do(lost, 'skip')} this agent: its frontmatter is gone"
            yield Hit(path, 1, 1, sentences(outcome, "Restore it, or delete the file."))


def _if_copilot_were_used(fleet: Fleet) -> Iterator[Hit]:
    """Copilot reads `.claude` too, with a stricter parser."""
    reported = {cause.real for cause in fleet.derive(find_causes)}
    for d in fleet.sound(CLAUDE):
        # For a file that Claude Code has to repair, not-portable says as much.
        if d.scope is not Scope.PROJECT or d.document.repaired:
            continue
        for fault in copilot_faults(d, fleet.config.extra_keys)[:1]:
            if real_path(fleet, d.path) not in reported:
                cause = Cause(d.path, fault.cause, [(d, fault)])
                outcome = (
                    f"{host_label(COPILOT)} also reads `.claude`, and would skip this {d.kind}"
                )
                yield _hit(cause, outcome, Severity.NOTICE)


def _skipped(cause: Cause) -> str:
    if cause.fault.cause in UNCHECKED:  # what a host would do with it is not known
        return f"reaudit cannot check this {cause.met[0][0].kind}"
    lost = f", and {hosts_do(cause.losers, 'lose')} its fields" if cause.losers else ""
    return f"{hosts_do(cause.skippers, 'skip')} this {cause.met[0][0].kind}{lost}"


def _hit(cause: Cause, outcome: str, severity: Severity | None = None) -> Hit:
    fault = cause.fault
    message = sentences(f"{outcome}: {fault.reason}", fault.remedy)
    lines = fault.line, fault.end_line
    return Hit(cause.path, *lines, message, cause.subject, (), severity, cause.fixes)


def _presumed(fleet: Fleet) -> frozenset[str]:
    return presumed_hosts(Site(fleet.sources, fleet.config))


def _severity(fleet: Fleet, cause: Cause) -> Severity | None:
    if is_command(cause.path):
        return Severity.NOTICE  # written for Claude Code, where it works
    if SAMPLE_IN_A_SKILL.search(cause.path):
        return Severity.NOTICE
    presumed = fleet.derive(_presumed)
    if cause.losers or not presumed.issuperset(cause.skippers):
        return None
    # The project may use either of two hosts, and may well use the one that loads the file.
    loads = any(d.is_sound and d.host in presumed for d in fleet.by_path[cause.path])
    return Severity.WARNING if loads else None
