from collections.abc import Iterator
from functools import cache, lru_cache, partial

from rules.checks.examples import reviewer
from rules.checks.fields.wrong_tools_key import meant_key
from rules.checks.per_file import per_file
from rules.formats.edits import rename_key
from rules.hosts import claude, codex, copilot
from rules.hosts.about import host_title
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.hooks import lost_hooks
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.spec import SPEC
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity, subjects
from rules.model.fleet import Fleet
from rules.model.rule import Context, rule
from rules.model.sources import in_project
from rules.model.words import code, count, nearest, series


@rule(
    "ignored-field",
    Severity.WARNING,
    what="A definition has a field that its host does not act on.",
    why="Hosts pass over what they do not know without a word. It is a warning when the key is a "
    "near miss of a real one, or a guard that will not hold: a misspelt or malformed hook, `hooks` "
    "or a strict `permissionMode` in a plugin's agent, or a read-only `sandbox_mode` in a Codex "
    "agent. Any other is a notice. `extra-keys` in the config admits the keys of a newer host.",
    fix="Renames a near miss, and gives a hook its proper shape.",
    bad=reviewer("permission-mode: plan"),
    good=reviewer("permissionMode: plan"),
)
def check(context: Context) -> Iterator[Hit]:
    yield from _fields(context)
    yield from _sandboxes(context)


@per_file
def _fields(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    for path, definitions in fleet.by_path.items():
        if readers := _readers(fleet, path):
            yield from _unknown(readers, fleet)
        for agent in (d for d in definitions if d.is_sound and d.kind is Kind.AGENT):
            if agent.host == CLAUDE:
                yield from _in_plugin(agent)
                yield from _hooks(agent)
                yield from _effort(agent)


@cache
def _known_keys(host: str, kind: Kind) -> tuple[str, ...]:
    if host == CLAUDE:
        return tuple(claude.facts()["fields"][kind])
    if host != COPILOT:
        return ()
    editors = copilot.facts()["editor_agent_keys"] if kind is Kind.AGENT else ()
    return (*copilot.facts()[f"{kind}_keys"], *editors)


@lru_cache(maxsize=4096)
def _near_miss(key: str, host: str, kind: Kind) -> str | None:
    editors = copilot.facts()["editor_agent_keys"] if host == COPILOT else ()
    meant = nearest(key, (k for k in _known_keys(host, kind) if k not in editors), cutoff=0.88)
    # One letter makes another word of a short key: `mode` is no slip for `model`.
    is_other_word = meant and len(key) < 6 and meant.rstrip("s") != key.lower().strip().rstrip("s")
    return None if is_other_word else meant


def _readers(fleet: Fleet, path: str) -> list[Definition]:
    return [d for d in fleet.by_path[path] if d.is_sound and _known_keys(d.host, d.kind)]


def _unknown_keys(readers: list[Definition], fleet: Fleet) -> list[str]:
    # A key that one of the file's hosts acts on is there for that host.
    known = {key for d in readers for key in _known_keys(d.host, d.kind)}
    known.update(fleet.config.extra_keys)
    first = readers[0]
    keys = (key for key in first.document.fields if key not in known)
    return [key for key in keys if not (first.kind is Kind.AGENT and meant_key(key))]


def _slips(first: Definition, keys: list[str]) -> dict[str, str]:
    found = {}
    for key in keys:
        meant = _near_miss(key, first.host, first.kind)
        # A list under a plural, such as `agents`, is another tool's key and no slip.
        is_plural = key == f"{meant}s" and isinstance(first.document.get(key), list)
        if meant and meant not in first.document.fields and not is_plural:
            found[key] = meant
    return found


def near_misses(fleet: Fleet, path: str) -> dict[str, str]:
    """A file's keys that are slips for one that it lacks, each with the key that was meant."""
    readers = _readers(fleet, path)
    return _slips(readers[0], _unknown_keys(readers, fleet)) if readers else {}


def _unknown(readers: list[Definition], fleet: Fleet) -> Iterator[Hit]:
    first, keys = readers[0], _unknown_keys(readers, fleet)
    document, host = first.document, host_title(first.host)
    causes = {
        fault.cause for d in fleet.by_path[first.path] if d.host != SPEC for fault in d.faults
    }
    slips = _slips(first, keys)
    for key, meant in slips.items():
        if f"missing-{meant}" not in causes:  # that fault names this key
            message = f"{host} ignores {code(key)}. The key is {code(meant)}."
            line, fixes = document.fields[key].line, partial(rename_key, document, key, meant)
            yield Hit(first.path, line, line, message, key, fixes=fixes)
    rest = [key for key in keys if key not in slips]
    # A skill's other keys are the specification's business, and editors read more than the CLI.
    if rest and first.kind is Kind.AGENT and first.host == CLAUDE:
        of_skills = [code(key) for key in rest if key in _known_keys(CLAUDE, Kind.SKILL)]
        message = f"{host} ignores {series([*map(code, rest)])} on an agent."
        if of_skills:
            message += f" Only a skill can have {series(of_skills)}."
        line = document.fields[rest[0]].line
        yield Hit(first.path, line, line, message, subjects(rest), severity=Severity.NOTICE)


def _in_plugin(agent: Definition) -> Iterator[Hit]:
    if agent.scope is not Scope.PLUGIN:
        return
    document = agent.document
    keys = [k for k in claude.facts()["fields"]["ignored-in-plugin-agents"] if document.get(k)]
    guards = [k for k in keys if k == "hooks" or document.get(k) in ("plan", "dontAsk")]
    if keys:
        message = f"Claude Code ignores {series([*map(code, keys)])} in a plugin's agent"
        message += ", so that guard does not hold. " if guards else ". "
        message += "It counts only in a copy under `.claude/agents`."
        line = document.fields[(guards or keys)[0]].line
        severity = None if guards else Severity.NOTICE
        yield Hit(agent.path, line, line, message, subjects(keys), severity=severity)


def _hooks(agent: Definition) -> Iterator[Hit]:
    for fault in lost_hooks(agent.document) if agent.scope is not Scope.PLUGIN else ():
        message = f"Claude Code never runs this hook: {fault.reason}. {fault.remedy}"
        subject = f"hooks.{fault.cause}"
        yield Hit(agent.path, fault.line, fault.line, message, subject, fixes=fault.fixes)


def _effort(agent: Definition) -> Iterator[Hit]:
    model = agent.document.get("model")
    if "effort" in agent.document.fields and isinstance(model, str) and "haiku-4-5" in model:
        message = "Haiku 4.5 has no effort levels, so `effort` does nothing here."
        span = agent.document.span("effort")
        yield Hit(agent.path, *span, message, "effort", severity=Severity.NOTICE)


def _sandboxes(context: Context) -> Iterator[Hit]:
    """One warning however many agents have the guard: its cause and its remedy lie elsewhere."""
    agents = context.fleet.sound(CODEX, Kind.AGENT)
    before = context.before.sound(CODEX, Kind.AGENT) if context.before else []
    for key in codex.facts()["ineffective_keys"] if agents else ():
        had = {context.renames.get(d.path, d.path) for d in before if _is_guard(d, key)}
        new = [d for d in agents if _is_guard(d, key) and d.path not in had and in_project(d.path)]
        for agent in (d for d in agents if key in d.document.fields):
            message = f"Codex accepts {code(key)} here, but the agent runs with its parent's."
            if _is_guard(agent, key):
                message += " It can write whenever the parent can: start the parent read-only."
            is_first = bool(new) and agent is new[0]
            if is_first and len(new) > 1:
                message += f" The same goes for {count(len(new) - 1, 'other agent')}."
            severity = None if is_first else Severity.NOTICE
            yield Hit(agent.path, *agent.document.span(key), message, key, severity=severity)


def _is_guard(agent: Definition, key: str) -> bool:
    return bool(agent.document.get(key) == "read-only")
