from collections.abc import Iterator

from rules.checks.examples import reviewer
from rules.hosts.porting import OTHER_FORM, Port, is_in_own_form, port
from rules.model.definition import Definition, Document, Kind
from rules.model.finding import Hit, Severity
from rules.model.rule import Reach, rule
from rules.model.view import View


@rule(
    "other-hosts-form",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=[Kind.AGENT],
    what="An agent lies in one host's folder, and says what it may do in another host's words.",
    why="The host misreads its tools or passes over its restrictions. Where that keeps Gemini CLI "
    "from loading the agent, or OpenCode from starting, that error carries the translation.",
    fix="Translates the agent, unless the host could not keep one of its restrictions. Each tool "
    "becomes the host's tool for the same job, and the model becomes the same one or one of its "
    "tier. A key with no equivalent becomes a comment. A host may be unable to keep "
    "hooks, a strict `permissionMode`, `Bash(git *)`, an `ask` rule or, in Codex, any tool limit.",
    bad=reviewer("tools: [read_file, grep_search]"),
    good=reviewer("tools: Read, Grep"),
)
def check(view: View) -> Iterator[Hit]:
    for path, readings in view.by_path.items():
        agent = _only_reading(view, readings[0].real)
        if agent is None or agent.path != path or is_in_own_form(agent):
            continue
        translation = agent.document.fact(_port, agent.host, path.rpartition("/")[2])
        if translation and translation.is_costly:
            message = (
                f"This agent is written for {translation.source}, and {translation.target} does "
                f"not read it as meant. {translation.advice}"
            )
            line = agent.document.span(translation.key)[0]
            yield Hit(path, line, line, message, fixes=translation.fixes.copy)


def _only_reading(view: View, real: str) -> Definition | None:
    """The agent, if one host alone reads the file, and no other finding translates it."""
    readings = [d for d in view.fleet.readings_of(real) if d.is_hosted]
    if len(readings) != 1 or readings[0].role:
        return None
    agent = readings[0]
    causes = {fault.cause for fault in agent.faults}
    is_told = not causes.isdisjoint((OTHER_FORM, "wrong-form", "wrong-place"))
    return agent if (agent.is_sound or causes) and not is_told else None


def _port(document: Document, host: str, file_name: str) -> Port | None:
    return port(document.data, host, file_name)
