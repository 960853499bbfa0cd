"""The published JSON Schemas, which also drive the readers."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

Schema = Mapping[str, Any]

IN_WHEEL = Path(__file__).with_name("published")
IN_CHECKOUT = Path(__file__).parents[3] / "docs/schemas"


@cache
def published_schema(name: str) -> Schema:
    """The schema `<name>.schema.json`, with each `$ref` replaced by what it refers to."""
    folder = IN_WHEEL if IN_WHEEL.is_dir() else IN_CHECKOUT
    document = json.loads((folder / f"{name}.schema.json").read_bytes())
    schema: Schema = _inlined(document, document.pop("$defs"))
    return schema


def _inlined(part: Any, definitions: Schema) -> Any:
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    own = {key: _inlined(value, definitions) for key, value in part.items() if key != "$ref"}
    if "$ref" not in part:
        return own
    return _inlined(definitions[part["$ref"].removeprefix("#/$defs/")], definitions) | own


def types_of(schema: Schema) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)
