"""What a definition may do and which model it runs on, in no host's words."""

from typing import NamedTuple

ALL_TOOLS = "*"


class Privilege(NamedTuple):
    """Something that a definition may do, and that its reviewers should know about."""

    id: str  # equal ids are the same privilege
    key: str  # the field that gives it
    phrase: str  # fits after "gives this agent"


class Tools(NamedTuple):
    """An agent's own tools. Each name is the host's."""

    is_explicit: bool  # it has a list of allowed tools
    names: frozenset[str]  # all that it gets, with ALL_TOOLS if no list limits it
    shown: str  # for a card, such as "`Read` and `Grep`"
    write: tuple[str, ...]  # those that change files, and that its author chose
    shell: tuple[str, ...]  # those that run commands
    delegation: str  # the host's tool for calling other agents
    can_delegate: bool
    privileges: tuple[Privilege, ...] = ()
    implied: frozenset[str] = frozenset()  # ids of privileges that would add nothing to those


class Access(NamedTuple):
    tools: Tools | None = None  # None: it has those of whoever starts it
    # What matters even in a new definition: no permission checks, hooks and MCP servers.
    standing: tuple[Privilege, ...] = ()


class ModelChoice(NamedTuple):
    declared: str | None  # as written in the file
    effective: str | None  # what will run, or None where the parent's conversation decides
    source: str  # a sentence that says where the model comes from
    effort: str | None = None
    price: str | None = None  # of the effective model; only a published one
