import re
from collections.abc import Iterator, Sequence
from functools import partial

from rules.analysis.fields.keys import near_misses, unread_keys
from rules.checks.loading.hits import fault_hit, is_published
from rules.checks.loading.lost_tools import lost_tools
from rules.checks.loading.restoring import restoring
from rules.formats import edits
from rules.formats.patterns import late
from rules.hosts.registry import host_of
from rules.model.definition import Definition, Fault, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fix import decode
from rules.model.rule import ALL_PROMPTS, Reach, rule
from rules.model.view import View
from rules.model.words import code, loose, sentences

COMMAND = ".claude/commands/release.md"
BODY = "Tag the commit, then check that the tag exists.\n"
DESCRIBED = {COMMAND: f"---\ndescription: Cut a release.\n---\n{BODY}"}
SLUG = late(r"[a-z0-9]+(?:[-_.][a-z0-9]+)*")
# A dash, a quote, an arrow or an emoji in UTF-8, read as Windows-1252 and saved again.
GARBLED = late("\u00e2[\u20ac\u2020\u0153][^\\s\\w`]|\u00e2\u20ac[\u0153\u009d]|\u00f0\u0178")
HINT = "argument-hint"
FEWEST_WORDS = 5  # of a description that said something


@rule(
    "definition-damaged",
    Severity.WARNING,
    reach=Reach.FILE,
    kinds=ALL_PROMPTS,
    what="A change damages a definition that still loads. It empties the description, "
    "renames a key to one that the host ignores, garbles the text's encoding, "
    "misplaces the `!` of a load-time command, "
    "takes away the tools for a step that the prompt still orders, or takes the proper `name` from "
    "an agent that others install.",
    why="The host makes do with a stand-in, and says nothing.",
    before=DESCRIBED,
    bad={COMMAND: BODY},
    good={COMMAND: DESCRIBED[COMMAND] + "Then publish it.\n"},
    fix="Restores the key or the value.",
)
def check(view: View) -> Iterator[Hit]:
    for path in sorted(view.changed.intersection(view.by_path)):
        hosted = [d for d in view.by_path[path] if d.is_hosted]
        # Where a host has a fault with the file, that is the finding.
        if not hosted or any(d.faults or not d.is_sound for d in hosted):
            continue
        now, was = hosted[0], view.earlier(hosted[0])
        if was and was.is_whole and was.kind is now.kind:
            renamed = list(_renamed_keys(view, hosted, was))
            yield from renamed or _lost_key(view, hosted, was)
            yield from _emptied(now, was)
            yield from _unquoted(now, was)
            yield from _misnamed(hosted, was)
            yield from _garbled(now, was)
            yield from _disarmed(now, was)
            yield from lost_tools(now, was)


def _renamed_keys(view: View, hosted: Sequence[Definition], was: Definition) -> Iterator[Hit]:
    """Keys that a host read, and whose values now stand under keys that none reads."""
    now, config = hosted[0], view.fleet.config
    old, new, host = was.document, now.document, host_of(now)
    gone = [key for key in host.known_keys(now.kind) if old.get(key) and key not in new.fields]
    slips = near_misses(hosted, config) if gone else {}  # `ignored-field` has these
    for key in unread_keys(hosted, config) if gone else ():
        meant = next((each for each in gone if old.get(each) == new.get(key)), None)
        if meant and key not in old.fields and key not in slips:
            message = f"{host.title} ignores {code(key)}. Keep {code(meant)}, which it reads."
            fixes = partial(edits.rename_key, new, key, meant)
            yield Hit(now.path, *new.span(key), message, key, fixes=fixes)


def _lost_key(view: View, hosted: Sequence[Definition], was: Definition) -> Iterator[Hit]:
    now = hosted[0]
    key = "description" if now.kind is Kind.COMMAND else "name"
    if not was.document.get(key) or now.document.get(key):
        return
    if key in near_misses(hosted, view.fleet.config).values():
        return
    host = host_of(now).title
    if now.kind is Kind.AGENT and is_published(hosted):
        outcome = (
            f"This agent has no `name` any more. {host} makes do with its path, but a "
            "stricter reader refuses the file"
        )
    elif now.kind is Kind.COMMAND and now.scope is not Scope.PLUGIN:  # there it is `unreachable`
        outcome = f"{host} now lists this command by its first line"
    else:
        return
    cause = f"missing-{key}" if now.document.fields else "no-frontmatter"
    fault = restoring(view, now, Fault(cause, outcome, remedy=f"Give it a `{key}`."))
    yield fault_hit(now.path, fault, sentences(outcome, fault.remedy))


def _emptied(now: Definition, was: Definition) -> Iterator[Hit]:
    document = now.document
    old, new = was.document.get("description"), document.get("description")
    if not (isinstance(old, str) and isinstance(new, str)) or len(old.split()) < FEWEST_WORDS:
        return
    is_title = loose(new.strip(" .\n")) == loose(now.label.rpartition(":")[2])
    # A command's name can be a whole order, such as "Run all tests".
    is_an_order = now.kind is Kind.COMMAND and len(new.split()) > 2
    if (is_title and not is_an_order) or not any(map(str.isalnum, new)):
        message = (
            f"The description is now only {code(new)}, so the model cannot tell when to use this "
            f"{now.kind}. Restore it."
        )
        fixes = partial(host_of(now).set_field, now, "description", old)
        yield Hit(now.path, *document.span("description"), message, "description", fixes=fixes)


def _unquoted(now: Definition, was: Definition) -> Iterator[Hit]:
    """A hint in brackets that loses its quotes. Most other keys are meant to hold lists."""
    old, new = was.document.get(HINT), now.document.get(HINT)
    if isinstance(new, list) and isinstance(old, str) and old.startswith("["):
        message = (
            f"Without quotes, {code(HINT)} is a list and no text. {host_of(now).title} takes it, "
            "but stricter hosts skip the file. Quote the value."
        )
        yield Hit(now.path, *now.document.span(HINT), message, HINT)


def _misnamed(hosted: Sequence[Definition], was: Definition) -> Iterator[Hit]:
    """A skill's name is the specification's to judge."""
    now = hosted[0]
    old, new, host = was.document.get("name"), now.document.get("name"), host_of(now)
    if now.kind is not Kind.AGENT or not host.names_are_slugs or not is_published(hosted):
        return
    is_text = isinstance(old, str) and isinstance(new, str)
    if is_text and SLUG.fullmatch(old) and not SLUG.fullmatch(new):
        message = (
            f"{host.title} now finds this agent only by the exact text {code(new)}. Keep to "
            f"lower-case letters and hyphens, as in {code(old)}."
        )
        fixes = partial(edits.set_value, now.document, "name", old)
        yield Hit(now.path, *now.document.span("name"), message, "name", fixes=fixes)


def _disarmed(now: Definition, was: Definition) -> Iterator[Hit]:
    """A command that ran as the prompt was loaded, and whose `!` is now out of place."""
    if "!" not in was.document.body or now.document.body == was.document.body:
        return
    host, text = host_of(now), decode(now.document.data)
    running = {shell.command for shell in host.inline_shell(now)}
    for shell in host.inline_shell(was):
        # Alone on its line or after a label, it is no example in a sentence.
        written = rf"(?m)(?:^|[:*] )`?! ?[`{{]?{re.escape(shell.command)}[`}}]?[ \t\r]*$"
        found = shell.command not in running and not shell.is_shown and re.search(written, text)
        if found:
            line = text.count("\n", 0, found.start()) + 1
            message = (
                f"{host.title} no longer runs {code(shell.command)} as it loads this {now.kind}, "
                "so the model gets no output. Put the `!` back as it was."
            )
            yield Hit(now.path, line, line, message, f"shell:{shell.command}")
            return


def _garbled(now: Definition, was: Definition) -> Iterator[Hit]:
    if now.document.data.isascii():
        return
    text, old = decode(now.document.data), decode(was.document.data)
    found = GARBLED.search(text)
    # A prompt about encodings quotes such text, and adds it without losing a character.
    if found and not GARBLED.search(old) and any(c not in text for c in set(old) if c > "\xff"):
        line = text.count("\n", 0, found.start()) + 1
        message = (
            f"This change garbles characters, as in {code(found[0])}: the file was read in another "
            "encoding and saved again. Restore them, and save it as UTF-8."
        )
        yield Hit(now.path, line, line, message, "encoding")
