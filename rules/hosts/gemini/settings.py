"""What Gemini CLI's settings and an extension's manifest decide."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rules.hosts.gemini.places import SETTINGS
from rules.hosts.jsonc import JsonDialect, JsonObject, read_object
from rules.hosts.site import Site
from rules.hosts.tree import Tree
from rules.model.definition import Definition, Fault, Kind
from rules.model.paths import join
from rules.model.words import code

# The setting that switches each kind off as a whole.
SWITCHES = {Kind.AGENT: ("experimental", "enableAgents"), Kind.SKILL: ("skills", "enabled")}


class SettingsFile(NamedTuple):
    path: str
    content: JsonObject

    @property
    def fault(self) -> Fault | None:
        return self.content.fault and replace(self.content.fault, outcome="does not start")


def read_settings(site: Site, start: str) -> list[SettingsFile]:
    """The project's, then the user's, which it overrides."""
    places: list[tuple[Tree | None, str]] = [(site.project, start), (site.user, "")]
    files = (tree and tree.file(join(root, SETTINGS)) for tree, root in places)
    found = (
        (f.path, site.parsed(f.path, read_object, JsonDialect(comments=True))) for f in files if f
    )
    return [SettingsFile(path, content) for path, content in found if content]


def setting(files: Sequence[SettingsFile], *path: str) -> Any:
    values = (file.content.get(*path) for file in files)
    return next((value for value in values if value is not None), None)


def switches_off(files: Sequence[SettingsFile]) -> Iterator[tuple[Kind, str, Fault]]:
    """Each kind that is switched off as a whole, with the file that does so."""
    for kind, path in SWITCHES.items():
        if setting(files, *path) is False:
            file = next(file for file in files if file.content.get(*path) is False)
            fault = Fault(
                f"{kind}s-disabled",
                f"{code('.'.join(path))} is `false`",
                *file.content.span(path),
                "Remove the setting, unless that is the aim.",
                outcome=f"offers no {kind}",
            )
            yield kind, file.path, fault


def is_disabled(files: Sequence[SettingsFile], definition: Definition) -> bool:
    """Whether the settings switch it off by its name."""
    name = definition.name or ""
    if definition.kind is Kind.AGENT:
        return setting(files, "agents", "overrides", name, "enabled") is False
    lists = (file.content.get("skills", "disabled") for file in files)
    names = {str(item).lower() for items in lists if isinstance(items, list) for item in items}
    return definition.kind is Kind.SKILL and name.lower() in names


def read_manifest(data: bytes) -> JsonObject:
    """An extension's manifest, with a fault if the extension cannot be installed."""
    manifest = read_object(data, JsonDialect())
    return manifest._replace(fault=manifest.fault or _manifest_fault(manifest))


def _manifest_fault(manifest: JsonObject) -> Fault | None:
    for key in ("name", "version"):
        if manifest.get(key) in (None, "", 0):
            return Fault(
                f"missing-{key}", f"it has no {code(key)}", *manifest.span((key,)), "Add it."
            )
    if re.fullmatch(r"[A-Za-z0-9-]+", str(name := manifest.get("name"))):
        return None
    reason = f"its name, {code(name)}, may hold only letters, digits and `-`"
    return Fault("bad-name", reason, *manifest.span(("name",)), "Rename the extension.")
