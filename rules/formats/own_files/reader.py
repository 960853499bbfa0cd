"""Read a YAML file by its published schema, more leniently than a validator would.

Letter case and separators do not matter in keys and choices, one value stands for a list of one,
an empty value is as if it were left out, and `<<` merges. Beyond JSON Schema's own keywords:

- `title` names a thing in messages, such as "a task".
- `format` names a function of the caller's, which checks and converts a text.
- `x-separator` is a regular expression by which one text stands for several items of a list, and
  `x-item-separator` does the same inside the items of a list.
- `x-spellings` maps other words to a choice.
- `x-short-for` names the key whose value may stand for the whole mapping.
- `x-form` shows how a mapping is written.
- `x-linted` marks a required key whose absence is left to the lint, since the rest is usable.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from typing import Any

from rules.formats.own_files import scalars
from rules.formats.own_files.documents import FileProblem, Node, is_null, line_of
from rules.formats.own_files.schemas import Schema, types_of
from rules.model.words import code

MAX_PROBLEMS = 50
MAX_ITEMS = 40_000

# Each is given a text and its line, and raises ValueError with a sentence for the user.
Formats = Mapping[str, Callable[[str, int], Any]]


class KeyedValues(dict[str, Any]):
    """The values of one YAML mapping, with the lines of the mapping and of its keys."""

    def __init__(self, line: int = 1) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}


def read_by_schema(
    root: Node, schema: Schema, noun: str, formats: Formats
) -> tuple[KeyedValues, list[FileProblem]]:
    """What could be read, and the problems by line. `noun` names the whole file in messages."""
    reader = _SchemaReader(formats)
    try:
        values = reader.mapping(root, {**schema, "title": noun}, ("",))
    except _TooManyProblems:
        values = KeyedValues()
    except RecursionError:
        return KeyedValues(), [FileProblem(1, "The file is nested too deeply.")]
    return values, sorted(dict.fromkeys(reader.problems), key=lambda problem: problem.line)


class _TooManyProblems(Exception):
    """Reading on is pointless."""


class _SchemaReader:
    """Goes on after a problem, so that one run names them all. `keys` lead to the node at hand."""

    def __init__(self, formats: Formats) -> None:
        self.problems: list[FileProblem] = []
        self._formats = formats

    def _note(self, node: Node, message: object) -> None:
        self.problems.append(FileProblem(line_of(node), str(message)))
        if len(self.problems) >= MAX_PROBLEMS:
            raise _TooManyProblems

    def _value(self, node: Node, schema: Schema, keys: tuple[str, ...]) -> Any:
        """The node's value, or None if it has a problem that leaves nothing of it."""
        schema = _longest_form(schema)
        try:
            if "array" in types_of(schema):
                return self._list(node, schema, keys)
            if "properties" in schema:
                values = self.mapping(node, schema, keys)
                return values if all(key in values for key in _required(schema)) else None
            if "object" in types_of(schema):
                return self._open_mapping(node, schema, keys)
            return self._scalar(node, schema, keys)
        except ValueError as error:
            self._note(node, error)
            return None

    def _scalar(self, node: Node, schema: Schema, keys: tuple[str, ...]) -> Any:
        text = scalars.text_of(node)
        word, types = text.strip(), types_of(schema)
        if schema.get("minLength") and not word:
            raise ValueError("This value is empty.")
        if "format" in schema:
            return self._formats[schema["format"]](text, line_of(node))
        if "const" in schema:
            return scalars.version(word, schema)
        if "enum" in schema:
            word = schema.get("x-spellings", {}).get(word.lower(), word)
            choices = [each for each in schema["enum"] if isinstance(each, str)]
            return scalars.choice(word, choices, schema["title"])
        if "string" in types:
            return word
        if "boolean" in types:
            return scalars.boolean(word)
        if "integer" in types:
            return scalars.whole_number(word, schema)
        return scalars.amount(word, schema, keys[-2])

    def _list(self, node: Node, schema: Schema, keys: tuple[str, ...]) -> tuple[Any, ...]:
        if node.id == "sequence":
            items, separator = node.value, schema.get("x-item-separator")
        else:
            items, separator = [node], schema.get("x-separator")
        items = [part for item in items if not is_null(item) for part in _split(item, separator)]
        if len(items) > MAX_ITEMS:
            raise ValueError(f"This list has more than {MAX_ITEMS:,} items.")
        values = []
        for item in items:
            if str(item.tag).startswith("!") and item.value == "":
                self._note(item, "Quote a pattern that starts with `!`.")
            else:
                values.append(self._value(item, schema["items"], keys))
        return tuple(value for value in values if value is not None)

    def mapping(self, node: Node, schema: Schema, keys: tuple[str, ...]) -> KeyedValues:
        """The values of the keys that the schema lists."""
        values, noun = KeyedValues(line_of(node)), schema.get("title", code(keys[-1]))
        if node.id == "scalar" and (only := schema.get("x-short-for")):
            read = self._value(node, schema["properties"][only], keys)
            values.update({} if read is None else {only: read})
            return values
        if node.id != "mapping":
            self._note(node, _how_to_write(schema, noun))
            return values
        problems_before = len(self.problems)
        for key, value, is_merged in _pairs(node):
            name = self._key(key, schema, noun)
            if name in values.lines and not is_merged:
                self._note(key, f"{code(name)} is set twice. Keep one.")
            elif name and name not in values.lines and not is_null(value):
                values.lines[name] = line_of(key)
                read = self._value(value, schema["properties"][name], (*keys, name))
                if read is not None:
                    values[name] = read
        if len(self.problems) == problems_before:  # otherwise a key may only be misspelt
            for name in _required(schema):
                if name not in values:
                    self._note(node, f"{noun.capitalize()} needs {code(name)}.")
        return values

    def _key(self, key: Node, schema: Schema, noun: str) -> str | None:
        """The schema's name for the key. None for a wrong key, and for one that holds notes."""
        try:
            word = scalars.text_of(key).strip()
            if any(re.search(pattern, word) for pattern in schema.get("patternProperties", ())):
                return None
            return scalars.choice(word, list(schema["properties"]), f"a key of {noun}")
        except ValueError as error:
            self._note(key, error)
            return None

    def _open_mapping(self, node: Node, schema: Schema, keys: tuple[str, ...]) -> dict[str, Any]:
        """The values of a mapping with keys of the user's choice, in the order of their last use.

        `- key: value` on each line means the same as without the dashes.
        """
        values: dict[str, Any] = {}
        for part in node.value if node.id == "sequence" else [node]:
            if part.id != "mapping":
                self._note(part, _how_to_write(schema, code(keys[-1])))
                continue
            for key, value in part.value:
                name = self._value(key, schema["propertyNames"], keys)
                values.pop(name, None)
                values[name] = self._value(value, schema["additionalProperties"], keys)
        return {name: value for name, value in values.items() if None not in (name, value)}


def _longest_form(schema: Schema) -> Schema:
    """The list, or else the mapping, among the allowed forms. The others are short for it."""
    if "properties" in schema or "anyOf" not in schema:
        return schema
    by_type: dict[str, Schema] = {kind: form for form in schema["anyOf"] for kind in types_of(form)}
    return by_type.get("array") or by_type["object"]


def _required(schema: Schema) -> list[str]:
    properties = schema["properties"]
    return [name for name in schema.get("required", ()) if not properties[name].get("x-linted")]


def _how_to_write(schema: Schema, noun: str) -> str:
    if "x-form" in schema:
        return f"Write {noun} as `{schema['x-form']}`."
    return f"Expected `key: value` lines in {noun}."


def _split(node: Node, separator: str | None) -> Iterator[Node]:
    if separator is None or node.id != "scalar":
        yield node
        return
    for word in re.split(separator, scalars.text_of(node)):
        if word.strip():
            part = copy(node)
            part.value = word
            yield part


def _pairs(node: Node, is_merged: bool = False) -> Iterator[tuple[Node, Node, bool]]:
    """A mapping's own pairs, then those that `<<` brings in."""
    pairs = node.value if node.id == "mapping" else []
    yield from ((key, value, is_merged) for key, value in pairs if key.value != "<<")
    for key, value in pairs:
        if key.value == "<<":
            for source in value.value if value.id == "sequence" else [value]:
                yield from _pairs(source, is_merged=True)
