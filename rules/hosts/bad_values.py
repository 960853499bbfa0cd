"""What the hosts share in reporting a field's value."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from rules.hosts.registry import host_of
from rules.model.definition import Definition
from rules.model.finding import Hit, subjects
from rules.model.words import code, series


def bad_value(definition: Definition, key: str, message: str, meant: Any = None) -> Hit:
    """A hit on a field, whose fix sets it to `meant` if that is given."""
    document = definition.document
    # One wrong value in place of another is a new fault, and resolves nothing.
    subject = subjects((key, f"{key} {code(document.get(key))}"))
    set_field = host_of(definition).set_field
    fixes = None if meant is None else partial(set_field, definition, key, meant)
    return Hit(definition.path, *document.span(key), message, subject, fixes=fixes)


def way_out(meant: str | None, choices: Sequence[str]) -> str:
    return f"Write {code(meant)}." if meant else f"Use {series([*map(code, choices)], 'or', 8)}."
