from collections.abc import Iterator

from rules.checks.loading.hits import fault_hit
from rules.hosts.registry import host_label
from rules.model.finding import Hit, Severity
from rules.model.fleet import ManifestFault
from rules.model.rule import Reach, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import count, sentences

CONFIG = ".codex/config.toml"
AGENT = {
    ".codex/agents/reviewer.toml": 'name = "reviewer"\n'
    'description = "Use to review a change before it is merged."\n'
    'developer_instructions = "You review one change and report on it."\n'
}


@rule(
    "manifest-broken",
    Severity.ERROR,
    reach=Reach.TREE,
    breaks=True,
    what="A fault in one file, such as a plugin manifest or a Codex config, takes other "
    "definitions with it.",
    why="The agents and skills are sound, so nobody looks for the cause in another file.",
    bad={**AGENT, CONFIG: '[agents]\nmax_threads = "4"\n'},
    good={**AGENT, CONFIG: "[agents]\nmax_threads = 4\n"},
    fix="Corrects the value, where only one reading is possible.",
)
def check(view: View) -> Iterator[Hit]:
    for broken in view.fleet.manifest_faults:
        fault = broken.fault
        if broken.is_choice and not any(map(in_project, broken.lost)):
            continue
        message = sentences(
            f"{host_label(broken.host)} {_outcome(broken)}: {fault.reason}", fault.remedy
        )
        severity = Severity.WARNING if broken.is_mild else None
        yield fault_hit(broken.path, fault, message, severity)


def _outcome(broken: ManifestFault) -> str:
    if broken.fault.outcome:
        return broken.fault.outcome
    if not broken.lost:
        return "cannot use this manifest as written"
    return f"does not load {count(len(broken.lost), 'definition')} because of this file"
