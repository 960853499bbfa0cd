from collections.abc import Iterator

from rules.checks.examples import agent
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Kind
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.rule import Reach, rule
from rules.model.view import View

KEY = "disable-model-invocation"
FOLDER = ".agents/skills/deploy"
MANUAL = {
    ".codex/config.toml": "",
    f"{FOLDER}/SKILL.md": agent("deploy", "Use to deploy to production.", f"{KEY}: true"),
}


@rule(
    "manual-ignored",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=[Kind.SKILL],
    what="A skill is meant to be started by the user alone, and one host offers it to the model.",
    why="Each host has its own switch. Codex ignores `disable-model-invocation` and reads "
    "`agents/openai.yaml`, which the others ignore. For a presumed host it is a notice.",
    bad=MANUAL,
    good=MANUAL | {f"{FOLDER}/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"},
)
def check(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    for skill in (d for d in view.sound() if d.starts and d.is_hosted):
        if meant := _meant_as_manual(fleet, skill):
            host = host_of(skill)
            way_out = host.manual_switch or "It has no switch for that, so keep the skill from it"
            message = f"{host.title} lets the model start this skill, although {meant}. {way_out}."
            severity = Severity.NOTICE if skill.host in fleet.presumed else None
            yield Hit(skill.path, *skill.document.span(KEY), message, skill.host, severity=severity)


def _meant_as_manual(fleet: Fleet, skill: Definition) -> str | None:
    """A clause on how its author said so."""
    if str(skill.document.get(KEY)).lower() == "true":
        return f"it has `{KEY}: true`"
    for other in fleet.readings_of(skill.real):
        if other.is_sound and host_of(other).is_manual(other):
            return f"only the user can in {host_of(other).title}"
    return None
