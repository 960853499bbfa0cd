"""A skill's two gates: valid by the specification, and discovered by each runtime."""

from rules.hosts.about import host_label
from rules.hosts.claude import CLAUDE
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.markdown import folder_name
from rules.hosts.spec import SPEC
from rules.hosts.spec.validator import validate
from rules.model.definition import Definition, Fault, Status
from rules.model.fleet import Fleet
from rules.model.words import code
from rules.scoring.criteria import sentence
from rules.scoring.model import Gate

FOLDERS = {
    CLAUDE: (".claude/skills",),
    CODEX: (".agents/skills", ".codex/skills"),
    COPILOT: (".github/skills", ".agents/skills", ".claude/skills"),
}


def runtimes(fleet: Fleet) -> list[str]:
    return [host for host in FOLDERS if host in fleet.targets]


def spec_faults(fleet: Fleet, skill: Definition) -> tuple[Fault, ...]:
    """Worked out here, as a skill outside the project has no reading by the specification."""
    folder = folder_name(skill.path, fleet.sources.name)
    return validate(skill.document.data, folder, fleet.config.extra_keys).faults


def valid(faults: tuple[Fault, ...]) -> Gate:
    if faults:
        return Gate(False, sentence(faults[0].reason))
    return Gate(True, f"It passes the checks of {host_label(SPEC)}.")


def discovered(host: str, readings: list[Definition]) -> Gate:
    skill = next((d for d in readings if d.host == host), None)
    if skill is None:
        return Gate(False, "It is not in a place where this runtime looks.")
    if not skill.is_sound:
        return Gate(False, sentence(skill.faults[0].reason if skill.faults else "it is skipped"))
    if skill.status is Status.SHADOWED:
        return Gate(False, f"Another skill has the name {code(skill.label)}.")
    loads = f"It loads as {code(skill.label)}"
    if skill.status is Status.AMBIGUOUS:
        return Gate(False, f"Another skill may get the name {code(skill.label)} instead.")
    if skill.status is Status.DEGRADED and skill.faults:
        return Gate(True, f"{loads}, with fields lost.")
    return Gate(True, f"{loads}." if skill.listed else f"{loads}, but is not listed to the model.")
