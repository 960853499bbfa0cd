from collections import defaultdict
from collections.abc import Iterator

from rules.analysis.fields.keys import near_misses
from rules.checks.loading.hits import fault_hit, is_published
from rules.checks.loading.restoring import restoring
from rules.checks.loading.templates import unfilled
from rules.hosts.causes import EXTRA_FIELDS, FOLDER_NAME, find_causes, read_by_hosts
from rules.hosts.places import layouts
from rules.hosts.registry import specification
from rules.hosts.skill_files import SKILLS_FOLDER
from rules.model.config import matcher
from rules.model.definition import SKILL_FILE, Definition, Fault, Kind, Scope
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
    "a target, its own verdict counts: a breach that costs nothing there is a notice, as is any "
    "fault of a `SKILL.md` inside another skill's folder. A change that breaks the frontmatter of "
    "a skill that others install is a warning. So is a breach in a catalogue of skills alone, "
    "until `hosts`, `--host` or `collections` asks for the specification.",
    bad={SKILL: TEXT.format("PDF Forms")},
    good={SKILL: TEXT.format("pdf-forms")},
    fix="Mends the YAML, the name or a misspelt key, where only one reading is possible, and "
    "restores what the change deleted.",
)
def check(view: View) -> Iterator[Hit]:
    fleet, gate = view.fleet, specification()
    is_asked = gate.id in fleet.targets or fleet.config.rules.get("skill-invalid") == "error"
    said = _said_by_hosts(view, is_asked)
    for skill in (d for d in view.definitions if d.faults and not d.is_hosted):
        slips = near_misses(fleet.by_path[skill.path], fleet.config)
        for fault in skill.faults:
            if _topic(fault) in said.get(skill.real, ()):
                continue
            # Where a key is a slip, ignored-field has named the one that was meant.
            is_slip = fault.cause == EXTRA_FIELDS and _extra(fleet, skill) <= slips.keys()
            if not is_asked and (is_slip or _topic(fault) in slips.values()):
                continue
            fault = restoring(view, skill, fault)
            verdict = f"This skill breaks the {gate.title} (by {gate.label})"
            message = sentences(f"{verdict}: {fault.reason}", fault.remedy)
            severity = None if is_asked else _severity(view, skill, fault)
            yield fault_hit(skill.path, fault, message, severity)


def _severity(view: View, skill: Definition, fault: Fault) -> Severity | None:
    """Where nobody asked for the specification. None is the rule's own."""
    fleet = view.fleet
    # The folder of a repository that is one skill is whatever it is cloned as.
    is_moot = skill.path == SKILL_FILE and fault.cause == FOLDER_NAME
    if is_moot or _is_inside_a_skill(fleet, skill.path):
        return Severity.NOTICE
    earlier = view.earlier(skill)
    if unfilled(skill, fault) and not (earlier and earlier.is_sound):
        return Severity.NOTICE  # a template, which nobody installs as it is
    has_host = fleet.targets or fleet.guessed_hosts(skill.path)
    if fault.cause == EXTRA_FIELDS:
        extra = _extra(fleet, skill)
        if has_host or extra == set(read_by_hosts(extra)):
            return Severity.NOTICE
    if not has_host:
        return Severity.WARNING if _is_in_a_guessed_catalogue(fleet, skill) else None
    matters = _has_effect(fleet, skill, fault) or _is_newly_broken(view, skill, fault)
    return Severity.WARNING if matters else Severity.NOTICE


def _is_in_a_guessed_catalogue(fleet: Fleet, skill: Definition) -> bool:
    """False for a repository that is one skill, and for a skill that `collections` names."""
    named = tuple(collection.path for collection in fleet.config.collections)
    return skill.path != SKILL_FILE and not (named and matcher(named)(skill.path))


def _has_effect(fleet: Fleet, skill: Definition, fault: Fault) -> bool:
    """Whether the breach costs something where the skill lies, although it loads."""
    hosted = [d for d in fleet.readings_of(skill.real) if d.is_hosted and d.is_sound]
    if fault.cause in ("missing-description", "description-type", "no-frontmatter"):
        return any(d.listed for d in hosted)  # the model picks it by a line of its prompt
    if fault.cause == FOLDER_NAME:
        return f"/{skill.path}".endswith(f"/{SKILLS_FOLDER}/{SKILL_FILE}")  # it hides any other
    if fault.cause == "bad-name":
        return ":" in (skill.name or "") and any(d.scope is Scope.PLUGIN for d in hosted)
    # A shared folder is there for every host, and some skip a skill that is over a limit.
    shared = tuple(f"/{layout.presumed_by}/" for layout in layouts() if layout.presumed_by)
    is_over = fault.cause in ("long-name", "long-description")
    return is_over and any(folder in f"/{skill.path}" for folder in shared)


def _is_newly_broken(view: View, skill: Definition, fault: Fault) -> bool:
    """Whether the change breaks the frontmatter of a skill that others install."""
    readings = view.fleet.readings_of(skill.real)
    earlier = view.earlier(skill)
    if earlier is None or not earlier.description or not is_published(readings):
        return False
    if any(_topic(old) in (_topic(fault), "frontmatter") for old in earlier.faults):
        return False
    if fault.cause in ("bad-name", "long-name", FOLDER_NAME):
        return True  # people call it by that name, and installers go by it
    if fault.cause == "long-description":
        return True  # another host that installs the same plugin skips the skill
    # A plugin's host is known, and has had its say on what only the validator refuses.
    if any(d.scope is Scope.PLUGIN and d.is_sound for d in readings):
        return False
    if fault.cause == "bad-yaml":
        return "not valid YAML" in fault.reason  # and not merely flow style
    return _topic(fault) == "frontmatter" or fault.cause.startswith(("missing-", "long-"))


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


def _said_by_hosts(view: View, is_asked: bool) -> dict[str, set[str]]:
    """By real path, the topics on which another rule already has a finding."""
    said = defaultdict(set)
    for cause in find_causes(view.definitions, view.fleet):
        said[cause.real].add(topic := _topic(cause.fault))
        # To the validator, `key: [a]` is bad YAML; and without frontmatter every key is missing.
        if topic == "frontmatter":
            said[cause.real].update(KEYS)
        elif cause.fault.cause.endswith("-type"):
            said[cause.real].add("frontmatter")
    for broken in view.fleet.manifest_faults:  # a skill that hides others, or that is hidden
        if broken.lost and not is_asked:
            said[broken.path].add("name")
    if not is_asked:
        for definition in view.definitions:
            if definition.document.repaired:  # not-portable
                said[definition.real].add("frontmatter")
    return said
