"""The declaration of a host. Its title and checked version stand in its `facts.toml`."""

from collections.abc import Callable
from typing import NamedTuple

from rules.hosts.site import Site
from rules.hosts.tree import File
from rules.model.definition import Definition
from rules.model.fleet import Loaded


class Host(NamedTuple):
    id: str
    uses: Callable[[Site], bool]  # the project has this host's own folders
    load: Callable[[Site], Loaded]
    # One file of a collection, judged as if it were installed. None if it is no definition.
    member: Callable[[Site, File], Definition | None]
