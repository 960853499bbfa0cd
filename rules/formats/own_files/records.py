"""Read generated JSON by its published schema. Only types are checked, and null means unknown."""

from typing import Any

from rules.formats.own_files.documents import InvalidFile
from rules.formats.own_files.schemas import Schema, types_of
from rules.model.words import code

MAX_NUMBER = 1e15


def read_record(value: Any, schema: Schema, where: str = "") -> Any:
    """The value, with lists as tuples and without nulls in known keys. Raises InvalidFile.

    Keys that the schema does not list are passed over, since a later release may add them.
    """
    if wanted := _unmet(value, schema):
        raise InvalidFile(1, f"{code(where) if where else 'The file'} is not {wanted}.")
    if isinstance(value, list):
        items = enumerate(value)
        return tuple(read_record(item, schema["items"], f"{where}[{n}]") for n, item in items)
    if isinstance(value, dict):
        return _read_object(value, schema, f"{where}." if where else "")
    return value


def _read_object(given: dict[str, Any], schema: Schema, prefix: str) -> dict[str, Any]:
    if "properties" not in schema:
        each = schema["additionalProperties"]
        return {key: read_record(value, each, prefix + key) for key, value in given.items()}
    values = {}
    for key, inner in schema["properties"].items():
        is_needed = key in schema.get("required", ()) and "null" not in types_of(inner)
        if is_needed and key not in given:
            raise InvalidFile(1, f"{code(prefix + key)} is missing.")
        if is_needed or given.get(key) is not None:
            values[key] = read_record(given[key], inner, prefix + key)
    return values


def _unmet(value: Any, schema: Schema) -> str | None:
    """What the value should have been, if it is something else."""
    types = types_of(schema)
    if value is None and "null" in types:
        return None
    if "number" in types:
        is_share = schema.get("maximum") == 1
        if type(value) in (int, float) and 0 <= value <= schema.get("maximum", MAX_NUMBER):
            return None
        return "a share from 0 to 1" if is_share else "a number from 0 up"
    kind, wanted = {
        "string": (str, "text"),
        "boolean": (bool, "true or false"),
        "array": (list, "a list"),
        "object": (dict, "an object"),
    }[types[0]]
    return None if isinstance(value, kind) else wanted
