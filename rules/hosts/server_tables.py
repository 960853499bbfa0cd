"""A table of MCP servers by name. Hosts write them much alike."""

from rules.formats.placed import Placed
from rules.hosts.part_source import PartSource, environment_of
from rules.model.parts import Part, PartKind


def server_part(source: PartSource, name: str, server: Placed, *, is_unasked: bool) -> Part:
    command, address = server.get("command"), server.get("url")
    helper = server.get("headersHelper").text  # a command, even for a server that is remote
    environment = environment_of(server) + ((f"headersHelper={helper}",) if helper else ())
    launch = source.setting._replace(environment=environment, start_moves=False)
    if command.text:
        words = (command.text, *(word.text for word in server.get("args").texts()))
        launch = launch._replace(words=words)
    else:
        launch = launch._replace(other=address.text)
    if folder := server.get("cwd").text:
        launch = launch._replace(start=f"{source.owner.root or '.'}/{folder}")
    return source.part(
        PartKind.SERVER,
        server,
        name,
        is_unasked=is_unasked,
        is_mild=not command.text and not helper,  # nothing runs here, and its tools still ask
        launch=launch,
    )


def server_parts(source: PartSource, servers: Placed, *, is_unasked: bool) -> list[Part]:
    """Of a host that reports faulty servers elsewhere."""
    return [
        server_part(source, name, server, is_unasked=is_unasked)
        for name, server in servers.items()
        if isinstance(server.value, dict) and server.get("enabled").value is not False
    ]
