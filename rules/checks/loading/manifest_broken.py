from collections.abc import Iterator

from rules.hosts.about import host_label
from rules.hosts.causes import sentences
from rules.hosts.codex import CODEX
from rules.hosts.codex.config import DISABLED
from rules.model.finding import Hit, Severity
from rules.model.fleet import ManifestFault
from rules.model.rule import Context, rule
from rules.model.sources import in_project
from rules.model.words import count

CONFIG = ".codex/config.toml"
AGENT = {
    ".codex/agents/reviewer.toml": 'name = "reviewer"\n'
    'description = "Use to review a change before it is merged."\n'
    'developer_instructions = "You review one change and report on it."\n'
}
# The first may be meant. The second is harmless for whoever defines that server at home.
MILD = (DISABLED, "no-transport")


@rule(
    "manifest-broken",
    Severity.ERROR,
    what="A fault in one file, such as a plugin manifest or a Codex config, takes other "
    "definitions with it.",
    why="The agents and skills are sound, so nobody looks for the cause in another file.",
    bad={**AGENT, CONFIG: '[agents]\nmax_threads = "4"\n'},
    good={**AGENT, CONFIG: "[agents]\nmax_threads = 4\n"},
    fix="Corrects the value, where only one reading is possible.",
)
def check(context: Context) -> Iterator[Hit]:
    for broken in context.fleet.manifest_faults:
        fault = broken.fault
        if fault.cause == DISABLED and not any(map(in_project, broken.lost)):
            continue
        message = sentences(
            f"{host_label(broken.host)} {_outcome(broken)}: {fault.reason}", fault.remedy
        )
        severity = Severity.WARNING if fault.cause in MILD else None
        lines = fault.line, fault.end_line
        yield Hit(broken.path, *lines, message, fault.cause, (), severity, fault.fixes)


def _outcome(broken: ManifestFault) -> str:
    if broken.host == CODEX:
        return "offers no agent" if broken.fault.cause == DISABLED else "does not start"
    if not broken.lost:
        return "cannot use this manifest as written"
    return f"does not load {count(len(broken.lost), 'definition')} because of this file"
