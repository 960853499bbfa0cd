from collections import defaultdict
from collections.abc import Iterator

from rules.checks.fields.ignored_field import near_misses
from rules.hosts import spec
from rules.hosts.about import host_label, host_title
from rules.hosts.causes import find_causes, real_path, sentences
from rules.hosts.spec import SPEC
from rules.hosts.spec.validator import EXTRA_FIELDS, FOLDER_NAME
from rules.model.definition import Definition, Fault
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Context, rule

SKILL = "skills/pdf-forms/SKILL.md"
TEXT = "---\nname: {}\ndescription: Use to fill in a PDF form.\n---\nFill it in, then check it.\n"
KEYS = ("name", "description", "compatibility")


@rule(
    "skill-invalid",
    Severity.ERROR,
    what="A skill breaks the Agent Skills specification.",
    why="Hosts forgive different faults, so only a valid skill is safe to share. Where a host is "
    "a target, its own verdict counts: a fault in the name or description is then a warning, and "
    "any other a notice. So is any fault of a `SKILL.md` inside another skill's folder.",
    bad={SKILL: TEXT.format("PDF Forms")},
    good={SKILL: TEXT.format("pdf-forms")},
    fix="Mends the YAML, the name or a misspelt key, where only one reading is possible.",
)
def check(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    asked = SPEC in fleet.targets or fleet.config.rules.get("skill-invalid") == "error"
    strict = asked or not fleet.targets
    said = _said_by_hosts(fleet, asked)
    for skill in fleet.definitions:
        for fault in skill.faults if skill.host == SPEC else ():
            if _topic(fault) in said.get(real_path(fleet, skill.path), ()):
                continue
            if not asked and fault.cause == EXTRA_FIELDS and _are_slips(fleet, skill):
                continue
            if not strict and _topic(fault) in near_misses(fleet, skill.path).values():
                continue
            verdict = f"This skill breaks the {host_title(SPEC)} (by {host_label(SPEC)})"
            message = sentences(f"{verdict}: {fault.reason}", fault.remedy)
            mild = Severity.WARNING if _topic(fault) in KEYS[:2] else Severity.NOTICE
            lines = fault.line, fault.end_line
            severity = None if strict else mild
            # The folder of a repository that is one skill is whatever it is cloned as.
            is_moot = skill.path == "SKILL.md" and fault.cause == FOLDER_NAME
            if not asked and (is_moot or _is_inside_a_skill(fleet, skill.path)):
                severity = Severity.NOTICE
            yield Hit(skill.path, *lines, message, fault.cause, (), severity, fault.fixes)


def _are_slips(fleet: Fleet, skill: Definition) -> bool:
    """Whether ignored-field has named the key that each extra one was meant to be."""
    allowed = (*spec.facts()["keys"], *fleet.config.extra_keys)
    extra = {key for key in skill.document.fields if key not in allowed}
    return extra <= near_misses(fleet, skill.path).keys()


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


def _said_by_hosts(fleet: Fleet, asked: bool) -> dict[str, set[str]]:
    """By real path, the topics on which another rule already has a finding."""
    said = defaultdict(set)
    for cause in fleet.derive(find_causes):
        said[cause.real].add(topic := _topic(cause.fault))
        # To the validator, `key: [a]` is bad YAML; and without frontmatter every key is missing.
        if topic == "frontmatter":
            said[cause.real].update(KEYS)
        elif cause.fault.cause.endswith("-type"):
            said[cause.real].add("frontmatter")
    if not asked:
        for definition in fleet.definitions:
            if definition.document.repaired:  # not-portable
                said[real_path(fleet, definition.path)].add("frontmatter")
    return said
