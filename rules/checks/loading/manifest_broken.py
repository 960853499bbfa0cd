from collections.abc import Iterator

from rules.checks.loading.hits import fault_hit
from rules.checks.loading.restoring import with_manifest_fixes
from rules.checks.loading.templates import is_template
from rules.hosts.misnamed import misnamed_manifests
from rules.hosts.registry import host_label
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet, ManifestFault
from rules.model.paths import join
from rules.model.rule import Reach, part_of, rule
from rules.model.sources import in_project
from rules.model.view import View
from rules.model.words import code, count, sentences, series

ID = "manifest-broken"
MAX_NAMED = 5
CONFIG = ".codex/config.toml"
AGENT = {
    ".codex/agents/reviewer.toml": 'name = "reviewer"\n'
    'description = "Use to review a change before it is merged."\n'
    'developer_instructions = "You review one change and report on it."\n'
}


@rule(
    ID,
    Severity.ERROR,
    reach=Reach.TREE,
    breaks=True,
    what="A fault in one file, such as a plugin manifest or a Codex config, takes other "
    "definitions with it.",
    why="The agents and skills are sound, so nobody looks for the cause in another file. A "
    "manifest that lies where its host does not look is a warning. So is a change that breaks a "
    "path or the JSON in a manifest or hook file for a host that is not audited, or that makes a "
    "manifest fail its host's validator.",
    bad={**AGENT, CONFIG: '[agents]\nmax_threads = "4"\n'},
    good={**AGENT, CONFIG: "[agents]\nmax_threads = 4\n"},
    fix="Corrects the value, where only one reading is possible. It follows a listed file "
    "that has moved, removes one that the change deletes, and restores deleted lines.",
)
def check(view: View) -> Iterator[Hit]:
    templates = set()
    for broken in view.fleet.manifest_faults:
        fault = with_manifest_fixes(view, broken.path, broken.fault)
        if broken.is_choice and not any(map(in_project, broken.lost)):
            continue
        lost = [path for path in dict.fromkeys(broken.lost) if path != broken.path]
        outcome = _outcome(view.fleet, broken)
        message = sentences(f"{host_label(broken.host)} {outcome}: {fault.reason}", fault.remedy)
        severity = Severity.WARNING if broken.is_mild else None
        hit = fault_hit(broken.path, fault, message, severity)
        if is_template(view, broken.path):
            message = "This manifest's name is a placeholder, so it is taken for a template."
            hit = Hit(broken.path, 1, 1, message, "template", severity=Severity.NOTICE)
            if broken.path in templates:
                continue
            templates.add(broken.path)
        yield hit._replace(related=tuple(filter(in_project, lost)))


@part_of(ID, reach=Reach.TREE)
def check_names(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    read = {plugin.manifest for plugin in fleet.plugins}
    for each in misnamed_manifests(fleet.sources.project):
        if each.path in read or each.host not in (fleet.config.hosts or [each.host]):
            continue
        message = (
            f"{host_label(each.host)} does not read this file: {code(each.slip)} is misspelt. "
            f"Move it to {code(join(each.root, each.proper))}."
        )
        yield Hit(each.path, 1, 1, message, "misnamed", severity=Severity.WARNING)


def _outcome(fleet: Fleet, broken: ManifestFault) -> str:
    # Only the project's are named: the message may be posted where others read it.
    ours = filter(in_project, dict.fromkeys(broken.lost))
    lost = (d for path in ours for d in fleet.by_path.get(path, ()) if d.host == broken.host)
    names = series([code(definition.label, 60) for definition in lost], limit=MAX_NAMED)
    if broken.fault.outcome:
        return f"{broken.fault.outcome}, which costs {names}" if names else broken.fault.outcome
    if not broken.lost:
        return "cannot use this manifest as written"
    which = f", {names}," if names else ""
    return f"does not load {count(len(broken.lost), 'definition')}{which} because of this file"
