"""The values that make Claude Code refuse a whole plugin."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rules.formats.yaml import type_name
from rules.hosts.claude import facts
from rules.hosts.claude.hooks import guard_problem
from rules.hosts.manifests import Json, Manifest, read_manifest, written
from rules.hosts.marketplaces import shape_faults
from rules.hosts.site import Site
from rules.model.definition import Fault
from rules.model.words import code

SEPARATORS = re.compile(r"[\s:@/\\]+")


def refusals(manifest: Manifest, fields: Json, is_entry: bool = False) -> Iterator[Fault]:
    """`fields` are those of a `plugin.json`, or of an entry in a marketplace, which is stricter."""
    schema = facts()["plugin"]
    entry = fields.get("name") if is_entry else None
    yield from _name_refusals(manifest, fields.get("name"), entry)
    types = schema["types"] | (schema["entry-types"] if is_entry else {})
    yield from type_refusals(manifest, fields, types, entry)
    for key in schema["paths"]:
        if key in fields:
            value = fields[key]
            for item in value if isinstance(value, list) else [value]:
                yield from _part_refusals(manifest, key, item, entry)
    options = fields.get("userConfig")
    for name, option in options.items() if isinstance(options, dict) else ():
        if not (isinstance(option, dict) and option.keys() >= {"type", "title", "description"}):
            reason = f"the option {code(name)} needs `type`, `title` and `description`"
            yield manifest.fault("plugin-userConfig", reason, "Add them.", written(name))


def validation_faults(site: Site, path: str) -> Iterator[Fault]:
    """The values of a `plugin.json` that only `claude plugin validate` refuses."""
    file = site.project.file(path)
    for fault in shape_faults(read_manifest(file), facts()["plugin"]["validated"]) if file else ():
        yield replace(
            fault, outcome="still installs this plugin, but `claude plugin validate` fails"
        )


def type_refusals(
    manifest: Manifest, fields: Json, types: dict[str, str], entry: Any = None
) -> Iterator[Fault]:
    for key, wanted in types.items():
        if key in fields and (found := type_name(fields[key])) != wanted:
            near = manifest.pair(key, fields[key])
            to = re.sub(r"[\d.]+$", r'"\g<0>"', near) if wanted == "text" else near
            if key == "author" and found == "text":
                to = '"author": ' + written({"name": fields[key]})
            reason, remedy = f"{code(key)} is {found}, not {wanted}", f"Make it {wanted}."
            yield manifest.fault(f"plugin-{key}", reason, remedy, near, to, entry)


def _name_refusals(manifest: Manifest, name: Any, entry: Any) -> Iterator[Fault]:
    if not isinstance(name, str) or not name:
        yield manifest.fault("plugin-name", "a plugin has no `name`", "Add one.", '"name"')
    elif SEPARATORS.search(name) or not name.isprintable():
        reason = f"the name {code(name)} holds a space, `:`, `@`, a slash or an invisible character"
        near = manifest.pair("name", name)
        to = near.replace(written(name), written(SEPARATORS.sub("-", name).strip("-")))
        yield manifest.fault("plugin-name", reason, "Use hyphens.", near, to, entry)


def _part_refusals(manifest: Manifest, key: str, item: Any, entry: Any) -> Iterator[Fault]:
    """One item under a key that names a part of the plugin: a path, or the part itself."""
    cause, near = f"plugin-{key}", written(item)
    if not isinstance(item, str):
        if problem := _inline_problem(key, item):
            yield manifest.fault(cause, problem, "Correct it.", written(key), "", entry)
        return
    endings = tuple(facts()["plugin"]["paths"][key])
    if endings and not item.endswith(endings):
        reason = f"the {code(key)} entry {code(item)} is not a {code(endings[0])} file"
        remedy = "Name a file."
        if key == "agents":
            remedy = "List each file, or remove the key to load all of `agents/`."
        fault = manifest.fault(cause, reason, remedy, near, "", entry)
        is_default = key == "agents" and item.strip("./") == key and ".." not in item
        yield replace(fault, fixes=partial(manifest.without, key, item)) if is_default else fault
    elif not item.startswith("./") and (key, item) != ("skills", ".") and "://" not in item:
        reason = f"the {code(key)} path {code(item)} does not start with `./`"
        is_clear = not item.startswith(("/", "..", "$")) and item not in (key, ".")
        to = written("./" + item) if is_clear else ""
        remedy = "Start it with `./`." if is_clear else "Give it from the plugin's own folder."
        yield manifest.fault(cause, reason, remedy, near, to, entry)


def _inline_problem(key: str, part: Any) -> str | None:
    if not isinstance(part, dict) or key in ("agents", "skills", "outputStyles"):
        return f"{code(key)} is not a path or a list of paths"
    if key == "hooks":
        return guard_problem(part)
    for name, item in part.items() if key in ("commands", "mcpServers", "lspServers") else ():
        if not isinstance(item, dict) or not _is_complete(key, item):
            return f"{code(name)} under {code(key)} lacks a field or has one of the wrong type"
    return None


def _is_complete(key: str, item: Json) -> bool:
    if key == "commands":
        return "source" in item or "content" in item
    if key == "mcpServers" and item.get("type", "stdio") != "stdio":
        return True
    runs = isinstance(item.get("command"), str) and isinstance(item.get("args", []), list)
    return runs and (key == "mcpServers" or "extensionToLanguage" in item)
