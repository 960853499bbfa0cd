from collections.abc import Iterator
from functools import partial

from rules.analysis.references import bare, known_names, plugin_names, removed_names, renaming
from rules.checks.examples import agent, reviewer
from rules.checks.names.calls import STAND_IN, guide_hits, removed_hits
from rules.checks.names.redirected import redirected_hits, reference_hits
from rules.formats import edits
from rules.hosts.host import CallForm, ExplicitCall
from rules.hosts.registry import host_of, runtimes
from rules.model.definition import Definition, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.rule import ALL_PROMPTS, Reach, part_of, rule
from rules.model.view import View
from rules.model.words import code, nearest

SKILL = {".claude/skills/house-style/SKILL.md": agent("house-style", "Use when writing Python.")}


@rule(
    "unresolved-skill",
    Severity.WARNING,
    reach=Reach.CALLS,
    kinds=ALL_PROMPTS,
    what="An agent preloads, or a definition calls, a skill or command that does not exist.",
    why="Claude Code launches the agent without the skill and says nothing. It is an error when "
    "the change removed the skill, and a notice when the skill may come from outside the "
    "repository, such as from another plugin. A guide that still names a removed one gets a "
    "warning.",
    fix="Writes the skill's new name after a rename, or the nearest one.",
    bad=SKILL | reviewer("skills: [house-styles]"),
    good=SKILL | reviewer("skills: [house-style]"),
)
def check(view: View) -> Iterator[Hit]:
    removed = removed_names(view, Kind.SKILL)
    reported = set()
    for definition in view.sound():
        host = host_of(definition)
        for call in (call for call in host.calls(definition) if call.kind is Kind.SKILL):
            known, key = view.fact(known_names)[Kind.SKILL], (definition.path, bare(call.name))
            if bare(call.name) in known or call.name in host.built_in(Kind.SKILL):
                continue
            if call.is_preload:
                yield _preloaded(definition, call, known, removed, _has_lost_one(view, definition))
                reported.add(key)
            elif key not in reported and key[1] not in removed and _is_ours(view, call):
                yield _called(view, definition, call)
                reported.add(key)
    for hit in removed_hits(view, Kind.SKILL, removed):
        if (hit.path, hit.subject) not in reported:
            yield hit
    yield from redirected_hits(view, Kind.SKILL, removed.keys())


@part_of("unresolved-skill", reach=Reach.TREE)
def check_permissions(view: View) -> Iterator[Hit]:
    for host in (host for host in runtimes() if host.id in view.fleet.targets):
        for path, call in host.permitted_skills(view.fleet):
            if _is_ours(view, call) and bare(call.name) not in view.fact(known_names)[Kind.SKILL]:
                message = (
                    f"This allows the skill {code(call.name)}, and its plugin has none of that "
                    "name. Correct the name, or remove the rule."
                )
                yield Hit(path, call.line, call.line, message, bare(call.name))


@part_of("unresolved-skill", reach=Reach.TREE, kinds=ALL_PROMPTS)
def check_guides(view: View) -> Iterator[Hit]:
    yield from guide_hits(view, Kind.SKILL)
    yield from reference_hits(view, Kind.SKILL)


def _is_ours(view: View, call: ExplicitCall) -> bool:
    """Whether it names a plugin of this repository. Any other skill may be the user's own."""
    prefix, colon, _ = call.name.partition(":")
    # In prose, a full name may as well be an agent's.
    is_agent = call.form is CallForm.SLASH and bare(call.name) in view.fact(known_names)[Kind.AGENT]
    is_other = is_agent or STAND_IN.search(call.name)
    return bool(colon) and prefix in view.fact(plugin_names) and not is_other


def _called(view: View, definition: Definition, call: ExplicitCall) -> Hit:
    short = bare(call.name)
    meant = nearest(short, view.fact(known_names)[Kind.SKILL], cutoff=0.88)
    message = f"This calls {code(call.name)}, and there is no skill or command of that name. "
    message += f"Write {code(meant)}." if meant else "Add it, or call one that exists."
    data = definition.document.data
    fixes = partial(renaming, data, [call.line], short, meant) if meant else None
    return Hit(definition.path, call.line, call.line, message, short, fixes=fixes)


def _has_lost_one(view: View, agent: Definition) -> bool:
    """Whether the change takes a skill that is still in the repository off those it preloads."""
    was = view.earlier(agent)
    if was is None:
        return False
    old, new = ({bare(c.name) for c in host_of(d).calls(d) if c.is_preload} for d in (was, agent))
    return bool(new - old) and not (old - new).isdisjoint(view.fact(known_names)[Kind.SKILL])


def _preloaded(
    definition: Definition,
    call: ExplicitCall,
    known: set[str],
    removed: dict[str, str | None],
    is_swapped: bool,
) -> Hit:
    name, short = call.name, bare(call.name)
    message = f"{host_of(definition).title} starts this agent without the skill {code(name)}: "
    if short in removed:
        severity, meant = Severity.ERROR, removed[short]
        message += f"this change {'renames' if meant else 'removes'} it."
    else:
        is_foreign = ":" in name and name.partition(":")[0] != definition.label.partition(":")[0]
        # People also write the skill's path, of which only the last part is its name.
        meant = None if is_foreign else nearest(short.rpartition("/")[2], known, cutoff=0.88)
        severity = Severity.WARNING
        message += "there is none of that name."
        may_be_users = ":" not in name and definition.scope != Scope.PROJECT and not is_swapped
        if not meant and (is_foreign or may_be_users):
            severity = Severity.NOTICE
            message = f"The skill {code(name)} is not in this repository, so each user needs it."
    if severity is not Severity.NOTICE:
        message += f" Write {code(meant)}." if meant else " Add the skill, or remove the entry."
    document = definition.document
    fixes = partial(edits.replace_word, document, call.key, short, meant) if meant else None
    return Hit(
        definition.path, *document.span(call.key), message, short, severity=severity, fixes=fixes
    )
