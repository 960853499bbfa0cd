"""A skill's readiness. One card stands for the file, whichever hosts read it."""

from collections.abc import Mapping, Sequence

from rules.analysis.prompts.links import find_missing
from rules.evals.results.evidence import Observation, skill_evidence
from rules.formats.frontmatter import BOM, cut
from rules.formats.markdown import fold, read_markdown
from rules.formats.yaml import parse_yaml
from rules.hosts.causes import EXTRA_FIELDS
from rules.hosts.registry import host_title, runtimes, specification
from rules.model.definition import Definition, Document, Fault
from rules.model.finding import Finding
from rules.model.view import View
from rules.model.words import code, series
from rules.scoring import gates, wording
from rules.scoring.criteria import earned, lost, lost_to_fault, not_assessed
from rules.scoring.cues import quoted
from rules.scoring.model import Band, Criterion, Readiness, Scorecard
from rules.scoring.neighbours import Neighbours, lost_to_rivals
from rules.scoring.owners import code_owners
from rules.scoring.procedure import judge_text
from rules.scoring.substance import is_concrete
from rules.scoring.totals import Scale, add_up

ORDER = (
    *("valid-contract", "clear-description", "focused-outcome", "actionable-workflow"),
    *("safety-boundaries", "efficient-resources", "proportionate-validation", "observed-routing"),
    *("verified-runtimes", "owned-and-fresh"),
)
SCALE = Scale(
    bands=((90, Band.READY), (70, Band.USABLE), (50, Band.NEEDS_WORK), (0, Band.NOT_READY)),
    priority=("valid-contract", "safety-boundaries", *ORDER),
)
FEWEST_WORDS = 5
CHECKED = (
    "the file against the specification",
    "its place and fields against each runtime's loading rules",
    "its wording, by estimate",
    "that the files it refers to exist",
)
NOT_CHECKED = ("the content of its supporting files", "whether its instructions are correct")


def score_skill(
    view: View, path: str, neighbours: Neighbours, findings: Sequence[Finding]
) -> Scorecard:
    fleet = view.fleet
    skill = max(fleet.by_path[path], key=_fullness)
    # Hosts may reach the same file through links, under other paths.
    readings = fleet.readings_of(skill.real)
    document = skill.document if skill.document.fields else skill.document.fact(_as_meant)
    faults, evidence = specification().judge(fleet, skill), skill_evidence(view, path)
    criteria = {
        **document.fact(judge_text, _description(document)),
        "valid-contract": _contract(faults),
        "clear-description": _clarity(document, faults, neighbours),
        "observed-routing": _routing(evidence.routing, evidence.unused),
        "verified-runtimes": _runtimes(_claimed(document, readings), evidence.runtimes),
    }
    criteria |= _surroundings(view, skill, criteria)
    card = add_up({name: criteria[name] for name in ORDER}, findings, SCALE)
    return card._replace(readiness=_frame(view, readings, faults, criteria))


def _fullness(reading: Definition) -> tuple[bool, bool, bool]:
    """A key by which the reading that has most of the file comes last."""
    return reading.is_sound, reading.is_hosted, bool(reading.document.fields)


def _as_meant(document: Document) -> Document:
    """The file as ordinary YAML reads it, or as it is if that fails too.

    The specification's stricter YAML reads no field of a file that has `tags: [a, b]`.
    """
    parts = cut(document.data.decode(errors="replace").removeprefix(BOM))
    if parts is None:
        return document
    parsed = parse_yaml(parts.yaml, first_line=2)
    if parsed.error:
        return document
    return Document(document.data, parsed.fields, parts.body, parts.body_line)


def _text(document: Document, key: str) -> str:
    value = document.get(key)
    return value.strip() if isinstance(value, str) else ""


def _description(document: Document) -> str:
    """The description as it is written. A host's stand-in from the body does not count."""
    return f"{_text(document, 'description')} {_text(document, 'when_to_use')}".strip()[:4000]


def _contract(faults: tuple[Fault, ...]) -> Criterion:
    """A host's own fields close the gate, but cost no point."""
    for fault in faults:
        if fault.cause != EXTRA_FIELDS and "compatibility" not in fault.cause:
            return lost_to_fault(fault)
    return earned("Its folder, name and description validate.")


def _clarity(document: Document, faults: tuple[Fault, ...], neighbours: Neighbours) -> Criterion:
    description = _description(document)
    hint = "Say in the description what it does and when to use it."
    if faults and not document.fields:
        return lost("No description can be read from the file.")
    if len(description.split()) < FEWEST_WORDS:
        return lost("The description is too short to say what and when.", hint=hint)
    if not is_concrete(description):
        return lost("The description would fit any skill.", hint=hint)
    if neighbours.rivals:
        return lost_to_rivals(neighbours.rivals)
    if occasion := wording.occasion(description):
        return earned(f"It says {occasion}.")
    if stated := _text(document, "when_to_use"):
        return earned(f"It says {quoted(stated)}.")
    if document.get("disable-model-invocation") in (True, "true"):
        return earned("Only the user can call it, so it needs no occasion.")
    remedy = wording.misplaced_occasion(read_markdown(document))
    return lost("The description gives no occasion to use it.", remedy=remedy, hint=hint)


def _observed(run: Observation) -> Criterion:
    if run.passed:
        return earned(run.detail)
    return lost(run.detail, remedy=f"Mend what the run showed, and record it again: {run.detail}")


def _routing(seen: Observation | None, unused: Sequence[str]) -> Criterion:
    if seen is None:
        return not_assessed(unused[0] if unused else "No routing run is recorded.")
    return _observed(seen)


def _claimed(document: Document, readings: list[Definition]) -> list[str]:
    """The runtimes that `compatibility` names, which states the limit, or else all that load it."""
    stated = fold(_text(document, "compatibility"))
    named = [host.id for host in runtimes() if fold(host.title).split()[0] in stated]
    return named or list(dict.fromkeys(d.host for d in readings if d.is_sound and d.is_hosted))


def _runtimes(claimed: list[str], seen: Mapping[str, Observation]) -> Criterion:
    runs = [seen[host] for host in claimed or seen if host in seen]
    if failed := next((run for run in runs if not run.passed), None):
        return _observed(failed)
    missing = series([host_title(host) for host in claimed if host not in seen], "or")
    if not runs:
        return not_assessed(f"No run is recorded with {missing or 'any runtime'}.")
    if missing:
        reason = f"No run is recorded with {missing}. `compatibility` can state the limit."
        return not_assessed(reason)
    return earned(" ".join(run.detail for run in runs))


def _surroundings(
    view: View, skill: Definition, criteria: Mapping[str, Criterion]
) -> dict[str, Criterion]:
    """The criteria that the project's other files overrule."""
    if missing := find_missing(view, skill):
        line, written = missing[0].line, code(missing[0].written)
        reason = f"Line {line} refers to {written}, which is missing."
        return {
            "efficient-resources": lost(reason, remedy=f"Add {written}, or correct line {line}."),
            "owned-and-fresh": lost(reason),
        }
    if criteria["owned-and-fresh"].earned:
        return {}
    if owners := code_owners(view.fleet, skill.path):
        names = series([*map(code, owners)], limit=3)
        return {"owned-and-fresh": earned(f"CODEOWNERS names {names}.")}
    return {}


def _frame(
    view: View,
    readings: list[Definition],
    faults: tuple[Fault, ...],
    criteria: Mapping[str, Criterion],
) -> Readiness:
    hosts = gates.target_runtimes(view.fleet)
    runs = {
        "whether a model chooses it for the right prompts": criteria["observed-routing"].earned,
        "whether it works in each runtime that it claims": criteria["verified-runtimes"].earned,
    }
    recorded = [f"{what}, by recorded runs" for what, seen in runs.items() if seen is not None]
    folders = (folder for host in hosts for folder in gates.folders(host, readings))
    return Readiness(
        runtimes=tuple(host.label for host in hosts),
        folders=tuple(dict.fromkeys(folders)),
        valid=gates.valid(faults),
        discovered={host.label: gates.discovered(view, host.id, readings) for host in hosts},
        checked=(*(what for what in CHECKED if hosts or "runtime" not in what), *recorded),
        not_checked=(*(what for what, seen in runs.items() if seen is None), *NOT_CHECKED),
    )
