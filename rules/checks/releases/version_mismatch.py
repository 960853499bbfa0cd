from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from rules.analysis.releases.manifest_files import manifest_at, manifest_files
from rules.analysis.releases.versions import is_lower, is_same
from rules.checks.releases.examples import marketplace, plugin
from rules.checks.releases.statements import earlier_plugins, restate
from rules.formats.patterns import late
from rules.hosts.registry import host_title
from rules.model.finding import Hit, Severity, SharedCause
from rules.model.plugin import Plugin, Stated
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code

VERSION_TAG = late(r"v?[0-9]+\.[0-9]+\.[0-9]+")


@rule(
    "version-mismatch",
    Severity.WARNING,
    reach=Reach.TREE,
    what="Two files state different versions of one plugin.",
    why="A host goes by the manifest, so raising only the marketplace's entry, or only another "
    "host's manifest, sends its users no update. An entry that merely lags behind is a notice.",
    bad=marketplace("garden", version="1.1.0") | plugin("garden", version="1.0.0"),
    good=marketplace("garden", version="1.1.0") | plugin("garden", version="1.1.0"),
    fix="Raises the version that was left behind.",
)
def check(view: View) -> Iterator[Hit]:
    earlier = earlier_plugins(view)
    said = set()
    for each in view.fleet.plugins:
        if hit := _against_entry(view, each, earlier.get((each.host, each.name))):
            said.add(hit.path)
            yield hit
    yield from (hit for hit in _against_other_hosts(view) if hit.path not in said)
    yield from _against_tags(view)
    yield from _in_foreign_manifests(view)


def _against_entry(view: View, plugin: Plugin, earlier: Plugin | None) -> Hit | None:
    own, offered = plugin.version, plugin.entry and plugin.entry.version
    if not own or not offered or is_same(own.text, offered.text):
        return None
    name, host = code(plugin.name), host_title(plugin.host)
    if is_lower(offered.text, than=own.text):
        was = earlier and earlier.entry and earlier.entry.version
        if was and is_lower(offered.text, than=was.text):
            return None  # version-lowered says so
        message = (
            f"This entry gives {name} as {code(offered.text)}, but {host} installs the "
            f"{code(own.text)} of {code(own.path)}. Raise it to match."
        )
        return _hit(view, offered, own, message, plugin.name, Severity.NOTICE)
    if earlier and earlier.version and is_lower(own.text, than=earlier.version.text):
        return None  # version-lowered says so
    message = (
        f"The marketplace offers {name} as {code(offered.text)}, but {host} goes by the "
        f"{code(own.text)} in {code(own.path)}"
    )
    if plugin.pin != own:
        return _hit(view, own, offered, f"{message}. Make them agree.", severity=Severity.NOTICE)
    if earlier and earlier.version and earlier.version.text != own.text:  # so an update arrives
        return _hit(view, own, offered, f"{message}. Make them agree.", offered.text)
    message += ", so installed copies get no update. Set that version to match."
    cause = SharedCause(offered.path, "Versions also disagree")
    # It stands on the line that the change wrote.
    was = earlier and earlier.entry and earlier.entry.version
    if earlier and earlier.version and not (was and was.text == offered.text):
        return Hit(offered.path, offered.line, offered.line, message, plugin.name, cause=cause)
    return _hit(view, own, offered, message, offered.text)._replace(cause=cause)


def _against_other_hosts(view: View) -> Iterator[Hit]:
    """Manifests in one folder that had one version, of which the change raises only some."""
    earlier = earlier_plugins(view)
    together = defaultdict(list)
    for each in view.fleet.plugins:
        old = earlier.get((each.host, each.name))
        if each.version and old and old.version:
            together[each.root, old.version.text].append((each, each.version))
    for (_, was), members in together.items():
        raised = next((v for _, v in members if is_lower(was, than=v.text)), None)
        for each, version in members:
            if raised and version.text == was:
                message = (
                    f"This change raises {code(each.name)} to {code(raised.text)} in "
                    f"{code(raised.path)}, but for {host_title(each.host)} it stays {code(was)}. "
                    "Raise it here too."
                )
                yield _hit(view, version, raised, message, raised.text)


def _in_foreign_manifests(view: View) -> Iterator[Hit]:
    """A manifest for a host that is not audited, which had the plugin's version until now."""
    if view.before is None:
        return
    fleet, before, earlier = view.fleet, view.before.fleet, earlier_plugins(view)
    for file in (file for file in manifest_files(fleet) if file.is_foreign):
        plugin = next((p for p in fleet.plugins if p.root == file.root and p.version), None)
        if not (plugin and plugin.version) or view.changed.isdisjoint((file.path, plugin.manifest)):
            continue
        manifests = (manifest_at(each, file.path) for each in (fleet, before))
        own, was = (manifest and manifest.stated("version") for manifest in manifests)
        old = earlier.get((plugin.host, plugin.name))
        if not (own and was and old and old.version and is_same(was.text, old.version.text)):
            continue
        if is_lower(own.text, than=plugin.version.text):
            message = (
                f"This gives {code(plugin.name)} as {code(own.text)}, and "
                f"{code(plugin.version.path)} as {code(plugin.version.text)}. They agreed before "
                "this change. Raise it here too."
            )
            yield _hit(view, own, plugin.version, message, plugin.version.text)


def _against_tags(view: View) -> Iterator[Hit]:
    for entry in (entry for market in view.fleet.marketplaces for entry in market.entries):
        version, ref = entry.version, entry.ref
        if not (version and ref and VERSION_TAG.fullmatch(ref.text)):
            continue
        if is_lower(ref.text, than=version.text):
            message = (
                f"This entry offers {code(entry.name.text)} as {code(version.text)}, but takes it "
                f"from the tag {code(ref.text)}, so the new version never arrives. Move the tag."
            )
            yield Hit(ref.path, ref.line, ref.line, message, entry.name.text)


def _hit(
    view: View,
    behind: Stated,
    ahead: Stated,
    message: str,
    subject: str = "",
    severity: Severity | None = None,
) -> Hit:
    fixes = partial(restate, view, behind, ahead.text)
    return Hit(
        behind.path, behind.line, behind.line, message, subject, severity=severity, fixes=fixes
    )
