"""A skill's readiness. One card stands for the file, whichever hosts read it."""

from collections.abc import Mapping

from rules.analysis.prompts.links import find_missing
from rules.evals.results.evidence import Observation, skill_evidence
from rules.hosts.causes import EXTRA_FIELDS
from rules.hosts.registry import host_title, runtimes, specification
from rules.model.definition import Definition, Fault
from rules.model.fleet import Fleet
from rules.model.view import View
from rules.model.words import code, series
from rules.scoring import gates, wording
from rules.scoring.criteria import faulty, point, priority_fixes, rivalry
from rules.scoring.cues import fold, quoted
from rules.scoring.model import Band, Criterion, Readiness, Scorecard
from rules.scoring.owners import code_owners
from rules.scoring.procedure import GROUP, judge_text

ORDER = (
    *("valid-contract", "clear-description", "focused-outcome", "actionable-workflow"),
    *("safety-boundaries", "efficient-resources", "proportionate-validation", "observed-routing"),
    *("verified-runtimes", "owned-and-fresh"),
)
PRIORITY = ("valid-contract", "safety-boundaries", *ORDER)
BANDS = ((9, Band.READY), (7, Band.USABLE), (5, Band.NEEDS_WORK), (0, Band.NOT_READY))
FEWEST_WORDS = 5
RECORD_AGAIN = "Mend what went wrong in the recorded run, and record it again."
CHECKED = (
    "the file against the specification",
    "its place and fields against each runtime's loading rules",
    "its wording, by estimate",
    "that the files it refers to exist",
)
NOT_CHECKED = ("the content of its supporting files", "whether its instructions are correct")


def score_skill(view: View, skill: Definition, rivals: tuple[str, ...]) -> Scorecard:
    fleet = view.fleet
    readings = fleet.by_path[skill.path]
    # A host's reading, as the specification's is empty when its stricter YAML refuses the file.
    skill = max(readings, key=lambda d: (d.is_sound, d.is_hosted, bool(d.document.fields)))
    # Hosts may reach the same file through links, under other paths.
    readings = fleet.readings_of(skill.real)
    faults, description = specification().judge(fleet, skill), _description(skill)
    evidence = skill_evidence(view, skill.path)
    criteria = {
        **skill.document.fact(judge_text, description),
        "valid-contract": _contract(faults),
        "clear-description": _clarity(skill, description, rivals),
        "observed-routing": _routing(evidence.routing, tuple(evidence.unused)),
        "verified-runtimes": _runtimes(_claimed(skill, readings), evidence.runtimes),
    }
    criteria |= _surroundings(view, skill, criteria)
    points = sum(criterion.earned is True for criterion in criteria.values())
    return Scorecard(
        points,
        len(ORDER),
        next(band for least, band in BANDS if points >= least),
        {name: criteria[name] for name in ORDER},
        priority_fixes(criteria, PRIORITY),
        readiness=_frame(fleet, readings, faults, criteria),
    )


def _description(skill: Definition) -> str:
    """As written. A host's stand-in from the body does not count."""
    texts = (skill.document.get(key) for key in ("description", "when_to_use"))
    return " ".join(text for text in texts if isinstance(text, str)).strip()[:4000]


def _contract(faults: tuple[Fault, ...]) -> Criterion:
    """A host's own fields close the gate, but cost no point."""
    fault = next(
        (f for f in faults if f.cause != EXTRA_FIELDS and "compatibility" not in f.cause), None
    )
    loss = faulty(fault)
    return point(GROUP, "Its folder, name and description validate.", loss, False)


def _clarity(skill: Definition, description: str, rivals: tuple[str, ...]) -> Criterion:
    stated = skill.document.get("when_to_use")
    stated = stated.strip() if isinstance(stated, str) else ""
    occasion = wording.occasion(description) or (stated and quoted(stated))
    is_typed = skill.document.get("disable-model-invocation") in (True, "true")
    remedy = "Say in the description what it does and when to use it."
    loss = rivalry(rivals)
    if len(description.split()) < FEWEST_WORDS:
        loss = "The description is too short to say what and when.", remedy
    elif not (loss or occasion or is_typed):
        loss = "The description gives no occasion to use it.", remedy
    when = f"It says {occasion}" if occasion else "Only the user can call it"
    return point(GROUP, f"{when}, and no neighbour claims the same requests.", loss, True)


def _routing(seen: Observation | None, unused: tuple[str, ...]) -> Criterion:
    if seen is None:
        return Criterion(None, unused[0] if unused else "No routing run is recorded.", GROUP)
    return point(GROUP, seen.detail, None if seen.passed else (seen.detail, RECORD_AGAIN), False)


def _claimed(skill: Definition, readings: list[Definition]) -> list[str]:
    """The runtimes that `compatibility` names, which states the limit, or else all that load it."""
    stated = skill.document.get("compatibility")
    stated = fold(stated) if isinstance(stated, str) else ""
    named = [host.id for host in runtimes() if fold(host.title).split()[0] in stated]
    return named or list(dict.fromkeys(d.host for d in readings if d.is_sound and d.is_hosted))


def _runtimes(claimed: list[str], seen: Mapping[str, Observation]) -> Criterion:
    runs = [seen[host] for host in claimed or seen if host in seen]
    if failed := next((run for run in runs if not run.passed), None):
        return point(GROUP, "", (failed.detail, RECORD_AGAIN), False)
    missing = [host_title(host) for host in claimed if host not in seen]
    if missing or not runs:
        reason = f"No run is recorded with {series(missing, 'or') or 'any runtime'}."
        reason += " `compatibility` can state the limit." if runs else ""
        return Criterion(None, reason, GROUP)
    return point(GROUP, " ".join(run.detail for run in runs), None, False)


def _surroundings(
    view: View, skill: Definition, criteria: Mapping[str, Criterion]
) -> dict[str, Criterion]:
    """What the other files of the project change."""
    if missing := find_missing(view, skill):
        line, written = missing[0].line, code(missing[0].written)
        loss = f"Line {line} refers to {written}, which is missing.", f"Add or correct {written}."
        broken = point(GROUP, "", loss, False)
        return {"efficient-resources": broken, "owned-and-fresh": broken}
    if criteria["owned-and-fresh"].earned or not (owners := code_owners(view.fleet, skill.path)):
        return {}
    evidence = f"CODEOWNERS names {series([*map(code, owners)], limit=3)}."
    return {"owned-and-fresh": point(GROUP, evidence, None, False)}


def _frame(
    fleet: Fleet,
    readings: list[Definition],
    faults: tuple[Fault, ...],
    criteria: Mapping[str, Criterion],
) -> Readiness:
    hosts = gates.target_runtimes(fleet)
    runs = {
        "whether a model chooses it for the right prompts": criteria["observed-routing"].earned,
        "whether it works in each runtime that it claims": criteria["verified-runtimes"].earned,
    }
    recorded = [f"{what}, by recorded runs" for what, seen in runs.items() if seen is not None]
    return Readiness(
        tuple(host.label for host in hosts),
        tuple(dict.fromkeys(folder for host in hosts for folder in gates.folders(host, readings))),
        gates.valid(faults),
        {host.label: gates.discovered(host.id, readings) for host in hosts},
        (*(what for what in CHECKED if hosts or "runtime" not in what), *recorded),
        (*(what for what, seen in runs.items() if seen is None), *NOT_CHECKED),
    )
