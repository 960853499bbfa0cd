"""What OpenCode makes of one agent, command or skill in Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rules.formats import edits, faults
from rules.formats.frontmatter import Lines
from rules.formats.repair import repair_yaml
from rules.hosts.forms import NeutralAgent
from rules.hosts.kin import hex_colour
from rules.hosts.opencode import OPENCODE, facts
from rules.hosts.opencode.form import FORM
from rules.hosts.opencode.frontmatter import Matter, read_matter
from rules.hosts.porting import any_hosts_grants, comment_out, for_shared_file, port
from rules.hosts.shapes import Mismatch, describe, mismatches
from rules.hosts.tool_lists import split_tools
from rules.hosts.typed_fields import line_of, value_fault
from rules.hosts.verdict import Verdict, skipped
from rules.model.definition import Document, Fault, Status
from rules.model.fix import Fix
from rules.model.words import code, count

STOPS = "does not start"
# The body takes the place of these.
BODY_KEYS = ("prompt", "template")


def read_agent(data: bytes, path_name: str, is_shared: bool) -> Verdict:
    """`path_name` is its path below the agents' folder, without the ending."""
    verdict = _verdict(read_matter(data), "agent", path_name)
    if not verdict.faults:
        return verdict
    fault, translation = verdict.faults[0], port(data, OPENCODE, f"{path_name}.md")
    if verdict.is_sound and not verdict.document.fields:
        fault = _with_cost(fault, data)
    if is_shared:
        return for_shared_file(verdict._replace(faults=(fault,)), translation)
    if translation and fault.outcome:
        fault = translation.fault(fault)
    elif translation:
        # Repaired and no more, the file might stop OpenCode.
        repairs = fault.fixes or list
        fault = replace(fault, fixes=lambda: [*translation.fixes, *repairs()])
    return verdict._replace(faults=(fault,))


def _with_cost(fault: Fault, data: bytes) -> Fault:
    """The fault of an agent that loads as if it had no frontmatter, with what that costs it."""
    head = data[:20_000].replace(b"\0", b"").lstrip().split(b"\n---")[0]
    keys = [key for key in ("permission", "tools") if f"{key}:".encode() in head]
    cost = "The agent has no description and no settings."
    if keys:
        cost = f"Its {code(keys[0])} is lost with the rest, so the agent gets every tool."
    return replace(fault, remedy=f"{cost} {fault.remedy}")


def read_command(data: bytes, path_name: str) -> Verdict:
    return _verdict(read_matter(data), "command", path_name)._replace(listed=False)


def _verdict(matter: Matter, kind: str, path_name: str) -> Verdict:
    document = matter.document
    found = (matter.fault,) if matter.fault else ()
    if matter.is_refused:
        return skipped(document, *found)
    if fatal := list(_value_faults(document, kind)):
        return skipped(document, stopping(fatal))
    name = document.get("name", path_name)
    return Verdict(
        document,
        faults=found,
        name="null" if name is None else str(name),
        description=document.get("description"),
        status=Status.DEGRADED if found else Status.LOADS,
    )


def stopping(found: Sequence[Fault]) -> Fault:
    """One fault for all that stop OpenCode in a file. It stays the same until the last is gone."""
    reason = found[0].reason
    if found[1:]:
        reason += f", and {count(len(found) - 1, 'more value')} here would stop it too"
    return replace(found[0], cause="stops-host", reason=reason, outcome=STOPS)


def _value_faults(document: Document, kind: str) -> Iterator[Fault]:
    shapes = facts()[kind]
    for key, field in document.fields.items():
        if key == "name" and kind == "agent" and not isinstance(field.value, str | None):
            yield faults.wrong_type(document, key)
        elif key in shapes and key not in BODY_KEYS and not key.startswith("_"):
            for mismatch in mismatches(field.value, shapes[key], (key,)):
                yield _fault(document, mismatch)


def _fault(document: Document, mismatch: Mismatch) -> Fault:
    key = mismatch.path[0]
    if key == "color":
        return _colour_fault(document)
    if mismatch.path == ("tools",):
        reason = (
            f"`tools` must map each tool to `true` or `false`, not be {describe(mismatch.value)}"
        )
        remedy = "Deny what the agent must not use under `permission`, as in `edit: deny`."
        fault = Fault("tools-type", reason, *document.span(key), remedy, lambda: _only(document))
    else:
        fault = value_fault(document, mismatch, meant_action(mismatch))
    if document.repaired and str(mismatch.value).startswith(("{", "[")):
        reason = f"the frontmatter is not valid YAML, and its repair makes text of {code(key)}"
        remedy = "Quote the value that holds `: `."
        return replace(
            fault, reason=reason, remedy=remedy, fixes=lambda: repair_yaml(document.data)
        )
    below = "".join(Lines.of(document.data).lines[line_of(document, mismatch.path) :][:1])
    if mismatch.value is None and below.startswith("\t"):
        reason = f"{fault.reason}, as the tab on the next line indents nothing"
        return replace(fault, reason=reason, remedy="Use spaces.", fixes=lambda: _untab(document))
    return fault


def _only(document: Document) -> list[Fix]:
    """For a list of allowed tools, the `permission` that denies all others."""
    entries = split_tools(document.get("tools"))
    if "permission" in document.fields or any("(" in tool for tool in entries):
        return []
    if not entries and document.get("tools") != []:
        return []
    grants = {g: tool for tool in entries for g in FORM.grants(tool) or any_hosts_grants(tool)}
    permission = FORM.permission(NeutralAgent("", "", allowed=None if "*" in entries else grants))
    line, end = document.span("tools")
    new = edits.block("permission", permission) if permission else []
    title = "Deny the tools that are not listed"
    return Lines.of(document.data).fix(title, line - 1, end, new, "tools", "permission")


def meant_action(mismatch: Mismatch) -> str | None:
    """What `true` or `false` was to mean in a permission."""
    if "permission" in mismatch.path and isinstance(mismatch.value, bool):
        return "allow" if mismatch.value else "deny"
    return None


def _untab(document: Document) -> list[Fix]:
    file, end = Lines.of(document.data), document.body_line - 2
    new = [line.expandtabs(2) if line.startswith("\t") else line for line in file.lines[1:end]]
    return file.fix("Indent with spaces", 1, end, new, *document.fields)


def _colour_fault(document: Document) -> Fault:
    value, span = document.get("color"), document.span("color")
    written = Lines.of(document.data).lines[span[0] - 1].partition(":")[2].strip()
    if value is None and (meant := hex_colour(written)):
        reason = "the `#` of an unquoted `color` starts a comment, which leaves it empty"
    else:
        meant = hex_colour(value)
        found = code(value) if isinstance(value, str) else describe(value)
        reason = f"`color` must be like `#3b82f6`, or a theme's such as `accent`, not {found}"

    def fixes() -> list[Fix]:
        if not meant:
            return comment_out(document, ["color"])
        line = f"color: {edits.quote(meant)}"
        return Lines.of(document.data).fix(
            f"Write {code(line)}", span[0] - 1, span[1], [line], "color"
        )

    remedy = f"Write {code(edits.quote(meant))}." if meant else "Write it so, or remove it."
    return Fault("color-type", reason, *span, remedy, fixes)


def read_skill(data: bytes, folder: str) -> Verdict:
    document, fault, _ = read_matter(data)
    name, description = document.get("name"), document.get("description")
    if not document.fields and fault:
        return skipped(document, fault)
    if not document.fields and not data.removeprefix(b"\xef\xbb\xbf").startswith(b"---"):
        return skipped(document, faults.no_frontmatter(data))
    if name is None:
        return skipped(document, faults.missing_key(document, "name", folder))
    if "description" in document.fields and description is None:
        return skipped(document, faults.missing_key(document, "description"))
    for key in ("name", "description"):
        if not isinstance(document.get(key, ""), str):
            return skipped(document, faults.wrong_type(document, key))
    if fault:
        return Verdict(
            document, (fault,), name, description, description is not None, Status.DEGRADED
        )
    return Verdict(document, name=name, description=description, listed=description is not None)
