"""What Copilot makes of one agent, skill or command file."""

import re
from collections.abc import Iterator

from rules.formats import edits, faults
from rules.formats.frontmatter import BOM
from rules.formats.yaml import Dialect
from rules.hosts.claude.agents import ADDRESS, AGENT_KEYS, DOCUMENT_NAME
from rules.hosts.copilot import facts
from rules.hosts.copilot.fields import text_of, type_faults
from rules.hosts.markdown import cut_at, parse_like_libyaml, too_long, yaml_fault
from rules.hosts.verdict import Verdict
from rules.model.definition import Document, Fault, Status
from rules.model.words import code

DIALECT = Dialect(indented=False)
FENCE = re.compile(r"^---[^\S\n]*+(?:\n|\Z)", re.M)
SKILL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.: -]*")
DESCRIPTION_LINES = 3


def _read(data: bytes) -> Verdict:
    """A file whose frontmatter is YAML but no mapping is marked as degraded."""
    if len(data) > facts()["max_file_bytes"]:
        fault = Fault("too-large", "it is larger than 1 MiB", remedy="Move detail to other files.")
        return Verdict(Document(data), (fault,))
    text = data.decode(errors="replace").removeprefix(BOM)
    cut = cut_at(text, FENCE)
    if cut is None:
        return Verdict(Document(data, body=text), (faults.no_frontmatter(data),))
    # The line break before the fence is not part of a block scalar that ends there.
    parsed = parse_like_libyaml(cut.yaml.removesuffix("\n").removesuffix("\r"), DIALECT)
    document = Document(data, parsed.fields, cut.body, cut.body_line)
    if parsed.error is None:
        return Verdict(document)
    status = Status.DEGRADED if parsed.error.kind == "not-mapping" else None
    return Verdict(document, (yaml_fault(data, parsed.error),), status=status)


def read_agent(data: bytes, agent_id: str, file_name: str, extra: tuple[str, ...]) -> Verdict:
    # A skill's stray bytes are forgiven, and an agent's are not.
    fault = faults.not_utf8(data)
    document, found, *_ = _read(data)
    if fault and not (found and _is_document(document, found[0], file_name)):
        return Verdict(document, (fault,))
    if not found:
        found = tuple(type_faults(document, facts()["agent_keys"], extra))
        if "description" not in document.fields:
            found += (faults.missing_key(document, "description"),)
    if found and _is_document(document, found[0], file_name):
        return Verdict(document, status=Status.SKIPPED)
    if found:
        return Verdict(document, found)
    disabled = document.get("disable-model-invocation", document.get("infer") is False)
    name = text_of(document, "name") or agent_id
    return Verdict(document, (), str(name), str(text_of(document, "description")), not disabled)


def _is_document(document: Document, fault: Fault, file_name: str) -> bool:
    """Whether a file that does not load was never meant to."""
    if file_name.endswith(".agent.md") or fault.cause not in (
        "no-frontmatter",
        "missing-description",
    ):
        return False
    if any(key.lower() in (*AGENT_KEYS, "description") for key in document.fields):
        return False
    stem = file_name.removesuffix(".md")
    return bool(DOCUMENT_NAME.fullmatch(stem)) or not ADDRESS.search(document.body[:600])


def read_skill(data: bytes, default_name: str, is_command: bool, extra: tuple[str, ...]) -> Verdict:
    verdict = _read(data)
    document, found = verdict.document, verdict.faults
    if is_command and not data.removeprefix(BOM.encode()).startswith(b"---"):
        found = ()
    elif found and verdict.status is None:
        return verdict
    written = text_of(document, "name") if "name" in document.fields else default_name
    description = text_of(document, "description")
    fatal = list(type_faults(document, facts()["skill_keys"], extra))
    if isinstance(written, str):
        fatal += _name_faults(document, written.strip(), default_name)
    limit = facts()["max_skill_description"]
    if isinstance(description, str) and (units := _units(description)) > limit:
        unit = "characters" if units == len(description) else "UTF-16 units"
        fatal.append(too_long(document, "description", units, limit, unit))
    if fatal:
        return Verdict(document, tuple(fatal))
    description = _from_body(document.body)[:limit] if description is None else str(description)
    listed = document.get("disable-model-invocation") is not True
    name = re.sub(" +", "-", str(written).strip())
    return Verdict(document, found, name, description, listed, verdict.status)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _name_faults(document: Document, name: str, default: str) -> Iterator[Fault]:
    limit = facts()["max_skill_name"]
    usable = default if SKILL_NAME.fullmatch(default) and len(default) <= limit else None
    if not name:
        yield faults.missing_key(document, "name", usable)
    elif len(name) > limit:
        yield too_long(document, "name", len(name), limit)
    elif not SKILL_NAME.fullmatch(name):
        yield Fault(
            "bad-name",
            f"its name, {code(name)}, must start with an ASCII letter or digit and hold only "
            "those, spaces and `-_.:`",
            *document.span("name"),
            "Set `name` to such a name.",
            lambda: edits.set_value(document, "name", usable) if usable else [],
        )


def _from_body(body: str) -> str:
    lines = (line.strip() for line in body.split("\n"))
    prose = [line for line in lines if line and not line.startswith("#")]
    return " ".join(prose[:DESCRIPTION_LINES])
