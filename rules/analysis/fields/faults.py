"""Every fault in a file's fields: those that its hosts name, and those that all hosts share."""

from collections.abc import Iterator, Sequence

from rules.analysis.fields.keys import unknown_keys, wrong_tools_keys
from rules.formats import edits
from rules.formats.patterns import late
from rules.hosts.host import FieldFault, Flaw
from rules.hosts.registry import host_of
from rules.model.config import Config
from rules.model.definition import Definition
from rules.model.finding import Hit
from rules.model.fix import Fix, decode
from rules.model.view import View
from rules.model.words import code

# `# note` is a comment on purpose; `issue #12` is not.
CUT_AT_HASH = late(r"description:[ \t]+([^\s\"'|>#&!*\[{].*?)[ \t](#[^\s#].*?)\s*")


def hits_for(view: View, flaw: Flaw) -> Iterator[Hit]:
    """The slice's faults of one sort."""
    for readings in view.by_path.values():
        faults = faults_of(view, readings)
        yield from (fault.hit for fault in faults if fault.flaw is flaw)


def faults_of(view: View, readings: Sequence[Definition]) -> Sequence[FieldFault]:
    """The faults in the fields of one file, over all these readings of it."""
    return view.fact(_field_faults, *readings)


def _field_faults(view: View, *readings: Definition) -> list[FieldFault]:
    config = view.fleet.config
    sound = [d for d in readings if d.is_sound and d.is_hosted]
    faults = [FieldFault(Flaw.WRONG_TOOLS_KEY, hit) for hit in wrong_tools_keys(sound, config)]
    faults += [FieldFault(Flaw.IGNORED, hit) for hit in unknown_keys(readings, config)]
    return faults + list(_bad_values(sound, config))


def _bad_values(sound: Sequence[Definition], config: Config) -> Iterator[FieldFault]:
    for definition in sound:
        yield from host_of(definition).field_faults(definition, config)
    in_yaml = (d for d in sound if not host_of(d).is_toml(d))
    if hit := next(filter(None, map(_cut_description, in_yaml)), None):
        yield FieldFault(Flaw.BAD_VALUE, hit)


def _cut_description(definition: Definition) -> Hit | None:
    document = definition.document
    line, end = document.span("description")
    if line != end or line == 1:
        return None
    head = document.data.split(b"\n", line)[line - 1]
    match = CUT_AT_HASH.fullmatch(decode(head)) if b" #" in head else None
    if not match or match[1].rstrip() != document.get("description") or "reaudit:" in match[2]:
        return None
    message = (
        f"{host_of(definition).title} reads {code(match[2], 40)} as a YAML comment, so the "
        "description ends before it. Quote the description."
    )
    ending = "\r\n" if head.endswith(b"\r") else "\n"
    quoted = f"description: {edits.quote(f'{match[1]} {match[2]}')}{ending}"
    fix = Fix("Quote the description", line, line, quoted, frozenset({"description"}))
    return Hit(definition.path, line, line, message, "description", fixes=lambda: [fix])
