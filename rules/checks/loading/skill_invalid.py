from collections import defaultdict
from collections.abc import Iterator

from rules.analysis.fields.keys import near_misses
from rules.checks.loading.hits import fault_hit
from rules.hosts.causes import EXTRA_FIELDS, FOLDER_NAME, find_causes
from rules.hosts.registry import specification
from rules.model.definition import Definition, Fault, Kind
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import sentences

SKILL = "skills/pdf-forms/SKILL.md"
TEXT = "---\nname: {}\ndescription: Use to fill in a PDF form.\n---\nFill it in, then check it.\n"
KEYS = ("name", "description", "compatibility")


@rule(
    "skill-invalid",
    Severity.ERROR,
    reach=Reach.FILE,
    kinds=[Kind.SKILL],
    stops_early=True,
    what="A skill breaks the Agent Skills specification.",
    why="Hosts forgive different faults, so only a valid skill is safe to share. Where a host is "
    "a target, its own verdict counts: a fault in the name or description is then a warning, and "
    "any other a notice. So is any fault of a `SKILL.md` inside another skill's folder.",
    bad={SKILL: TEXT.format("PDF Forms")},
    good={SKILL: TEXT.format("pdf-forms")},
    fix="Mends the YAML, the name or a misspelt key, where only one reading is possible.",
)
def check(view: View) -> Iterator[Hit]:
    fleet, gate = view.fleet, specification()
    asked = gate.id in fleet.targets or fleet.config.rules.get("skill-invalid") == "error"
    said = _said_by_hosts(view, asked)
    for skill in (d for d in view.definitions if d.faults and not d.is_hosted):
        strict = asked or not (fleet.targets or fleet.guessed_hosts(skill.path))
        slips = near_misses(fleet.by_path[skill.path], fleet.config)
        for fault in skill.faults:
            if _topic(fault) in said.get(skill.real, ()):
                continue
            # Where a key is a slip, ignored-field has named the one that was meant.
            if not asked and fault.cause == EXTRA_FIELDS and _extra(fleet, skill) <= slips.keys():
                continue
            if not strict and _topic(fault) in slips.values():
                continue
            verdict = f"This skill breaks the {gate.title} (by {gate.label})"
            message = sentences(f"{verdict}: {fault.reason}", fault.remedy)
            mild = Severity.WARNING if _topic(fault) in KEYS[:2] else Severity.NOTICE
            severity = None if strict else mild
            # The folder of a repository that is one skill is whatever it is cloned as.
            is_moot = skill.path == "SKILL.md" and fault.cause == FOLDER_NAME
            if not asked and (is_moot or _is_inside_a_skill(fleet, skill.path)):
                severity = Severity.NOTICE
            yield fault_hit(skill.path, fault, message, severity)


def _extra(fleet: Fleet, skill: Definition) -> set[str]:
    """Its keys that the specification does not have."""
    allowed = (*specification().known_keys(skill.kind), *fleet.config.extra_keys)
    return {key for key in skill.document.fields if key not in allowed}


def _is_inside_a_skill(fleet: Fleet, path: str) -> bool:
    """Such a file is a chapter or a sample, and is shared only as part of the outer skill."""
    folders = path.split("/")[:-2]
    outer = ("/".join([*folders[:depth], "SKILL.md"]) for depth in range(1, len(folders) + 1))
    return any(each in fleet.by_path for each in outer)


def _topic(fault: Fault) -> str:
    """The key that a fault is about. Hosts word faults of the whole frontmatter differently."""
    if fault.cause == EXTRA_FIELDS:
        return fault.cause
    key = next((key for key in KEYS if key in fault.cause.split("-")), None)
    return key or (fault.cause if fault.cause.endswith("-type") else "frontmatter")


def _said_by_hosts(view: View, asked: bool) -> dict[str, set[str]]:
    """By real path, the topics on which another rule already has a finding."""
    said = defaultdict(set)
    for cause in find_causes(view.definitions, view.fleet):
        said[cause.real].add(topic := _topic(cause.fault))
        # To the validator, `key: [a]` is bad YAML; and without frontmatter every key is missing.
        if topic == "frontmatter":
            said[cause.real].update(KEYS)
        elif cause.fault.cause.endswith("-type"):
            said[cause.real].add("frontmatter")
    if not asked:
        for definition in view.definitions:
            if definition.document.repaired:  # not-portable
                said[definition.real].add("frontmatter")
    return said
