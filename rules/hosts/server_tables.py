"""A table of MCP servers by name. Hosts write them much alike."""

from rules.formats.placed import Placed
from rules.hosts.part_source import PartSource, environment_of
from rules.model.parts import Part, PartKind


def server_part(source: PartSource, name: str, server: Placed, *, is_unasked: bool) -> Part:
    command = server.get("command")
    words = [command] if command.text else [*command.texts()]  # one host has a list there
    helper = server.get("headersHelper").text  # a command, even for a server that is remote
    environment = environment_of(server) + ((f"headersHelper={helper}",) if helper else ())
    launch = source.setting._replace(environment=environment, start_moves=False)
    if words:
        words += server.get("args").texts()
        launch = launch._replace(words=tuple(word.text for word in words))
    else:
        addresses = (server.get(key).text for key in ("url", "httpUrl", "http_url"))
        launch = launch._replace(other=next(filter(None, addresses), ""))
    if folder := server.get("cwd").text:
        launch = launch._replace(start=f"{source.owner.root or '.'}/{folder}")
    return source.part(
        PartKind.SERVER,
        server,
        name,
        is_unasked=is_unasked,
        is_mild=not words and not helper,  # nothing runs here, and its tools still ask
        launch=launch,
    )


def server_parts(source: PartSource, servers: Placed, *, is_unasked: bool) -> list[Part]:
    """The enabled servers, without faults, for a host that reports those elsewhere."""
    return [
        server_part(source, name, server, is_unasked=is_unasked)
        for name, server in servers.items()
        if isinstance(server.value, dict) and server.get("enabled").value is not False
    ]
