"""The MCP servers that Claude Code starts, and the entries that it passes over."""

from collections.abc import Callable, Iterator
from typing import Any

from rules.formats.frontmatter import Lines
from rules.formats.patterns import late
from rules.formats.placed import Placed
from rules.formats.yaml import type_name
from rules.hosts.part_source import PartSource
from rules.hosts.server_tables import server_part
from rules.model.definition import Fault
from rules.model.fix import Fix
from rules.model.parts import PartFault, PartKind, Parts
from rules.model.words import code

KEY = "mcpServers"
OTHER_HOSTS_KEYS = ("servers", "mcp_servers", "mcp-servers", "mcpservers")
OTHER_HOSTS_TYPES = {"local": "stdio", "remote": "http"}
FOREIGN_VARIABLE = late(r"\$\{(?:env:(?P<name>\w+)|input:[\w-]+|workspaceFolder)\}")
BARE_VARIABLE = late(r"(?:^|(?<=^Bearer ))\$(?P<name>[A-Z][A-Z0-9_]+)\Z")
Problem = tuple[str, str]  # a reason and a remedy


def read_servers(source: PartSource, servers: Placed, is_unasked: Callable[[str], bool]) -> Parts:
    parts = Parts()
    for name, server in servers.items():
        if problem := _problem(server.value):
            parts.faults.append(
                source.fault(PartKind.SERVER, _fault(source, name, server, problem))
            )
        else:
            parts.found.append(server_part(source, name, server, is_unasked=is_unasked(name)))
            parts.faults += _unfilled(source, name, server)
    return parts


def _unfilled(source: PartSource, name: str, server: Placed) -> Iterator[PartFault]:
    """The first variable that is written as a shell or an editor has it."""
    settings = [value for key in ("env", "headers") for _, value in server.get(key).items()]
    texts = (*settings, server.get("url"), *server.get("args").texts())
    found = [(each, FOREIGN_VARIABLE.search(each.text)) for each in texts]
    found += [(each, BARE_VARIABLE.search(each.text)) for each in settings]
    for at, match in [(at, match) for at, match in found if match][:1]:
        meant = "${" + (match["name"] or "NAME") + "}"
        fault = Fault(
            f"variable:{name}:{match[0]}",
            f"it does not fill in {code(match[0])}",
            at.line,
            at.line,
            remedy=f"For a variable of the environment, write {code(meant)}.",
            outcome=f"gives the MCP server {code(name)} a placeholder in place of a value",
        )
        yield source.fault(PartKind.SERVER, fault, is_certain=False)


def read_servers_file(
    source: PartSource, top: Placed, is_unasked: Callable[[str], bool], *, may_be_bare: bool
) -> Parts:
    """The parts of a `.mcp.json`. In a plugin's, the servers may stand at the top."""
    if KEY in top.value or not top.value:
        return read_servers(source, top.get(KEY), is_unasked)
    wrong = next((key for key in OTHER_HOSTS_KEYS if key in top.value), None)
    if may_be_bare and not wrong:
        tables = {key: value for key, value in top.value.items() if isinstance(value, dict)}
        return read_servers(source, top._replace(value=tables), is_unasked)
    line = top.get(wrong).line if wrong else 1
    fault = Fault(
        "no-servers-key",
        f"they stand under {code(wrong)}" if wrong else "they stand at its top",
        line,
        line,
        remedy=f"Put them under `{KEY}`.",
        fixes=source.rewording(line, wrong, KEY) if wrong else lambda: source.wrapping(KEY),
        outcome="starts no MCP server of this file",
    )
    return Parts(faults=[source.fault(PartKind.SERVER, fault)])


def _problem(server: Any) -> Problem | None:
    if not isinstance(server, dict):
        return f"it is {type_name(server)}, not a mapping", "Give it a `command` or a `url`."
    kind = server.get("type", "stdio")
    if isinstance(kind, str) and kind in OTHER_HOSTS_TYPES:
        return f"{code(kind)} is no type of server", f"Write {code(OTHER_HOSTS_TYPES[kind])}."
    if kind != "stdio":
        needs_url = kind in ("http", "sse") and not isinstance(server.get("url"), str)
        return (f"its type is {code(kind)}, and it has no `url`", "Add one.") if needs_url else None
    if "command" not in server and "url" in server:
        return "it has a `url`, and no `type` that goes with one", 'Add `"type": "http"`.'
    if not isinstance(server.get("command"), str) or not server["command"]:
        return "it needs text in `command`", "Write the program there, and the rest in `args`."
    arguments, variables = server.get("args", []), server.get("env", {})
    if not isinstance(arguments, list) or not all(isinstance(word, str) for word in arguments):
        return "`args` is not a list of texts", "Write each argument as one quoted item."
    if not isinstance(variables, dict) or not all(isinstance(v, str) for v in variables.values()):
        return "`env` holds something other than text", "Put each value in quotes."
    program, _, rest = server["command"].partition(" ")
    if rest.strip() and not set(program) & set("/\\$"):
        return "`command` is not split into words", f"Leave {code(program)}, and use `args`."
    return None


def _fault(source: PartSource, name: str, server: Placed, problem: Problem) -> Fault:
    def fixes() -> list[Fix]:
        kind, address = server.get("type"), server.get("url")
        if kind.text in OTHER_HOSTS_TYPES:
            return [*source.rewording(kind.line, kind.text, OTHER_HOSTS_TYPES[kind.text])()]
        if kind.value is None and address.text and "command" not in server.value:
            return _with_type(source.data, address)
        return []

    reason, remedy = problem
    outcome = f"does not start the MCP server {code(name)}"
    return Fault(f"server:{name}", reason, server.line, server.line, remedy, fixes, outcome)


def _with_type(data: bytes, address: Placed) -> list[Fix]:
    file = Lines.of(data)
    before, found, after = file.lines[address.line - 1].partition('"url"')
    kind = "sse" if address.text.rstrip("/").endswith("/sse") else "http"
    gap = " " if before.strip() else file.newline + before
    edited = f'{before}"type": "{kind}",{gap}{found}{after}'
    title = f'Add `"type": "{kind}"`'
    return file.fix(title, address.line - 1, address.line, [edited]) if found else []
