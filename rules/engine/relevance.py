"""Tell, from little more than paths, whether a change can affect any definition or finding.

Most pull requests touch no agent or skill, and this spares them the audit. A wrong "yes" costs a
few requests and a wrong "no" passes a broken change, so every doubt is a "yes". A loader or a rule
that reads a new kind of file must be matched here.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from rules.analysis.conventions.guides import guide_paths
from rules.analysis.file_names import refusal
from rules.config.project import NEAR_PATHS
from rules.evals.suites.paths import is_suite
from rules.formats.patterns import late
from rules.hosts.catalogues import may_be_catalogued
from rules.hosts.likeness import likeness, may_be_described
from rules.hosts.places import (
    any_of,
    host_folders,
    layouts,
    plugin_manifests,
    settings_files,
    top_folders,
)
from rules.model.config import Config, matcher
from rules.model.definition import Kind
from rules.model.snapshot import Entry, Mode, Snapshot, Unreadable

# Places where hosts keep definitions, or what leads to them. A folder may be a link.
DEFINING = late(
    rf"""(?:^|/)(?:
        (?:{any_of(host_folders())}|\.[\w-]+-plugin|\.plugin)(?:/|\Z)
      | {any_of(sorted(top_folders()))}\Z
      | (?:skill\.md|plugin\.json|marketplace\.json|{any_of(plugin_manifests())})\Z
      | {any_of(settings_files())}\Z
      | {any_of(f"{kind}s" for kind in Kind)}/.*\.(?:md|toml)\Z
    ) | {any_of(ending for layout in layouts() for ending in layout.endings)}\Z""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# What rules read besides: guides and their variants, hooks, the config, and evals.
CONTEXT = late(
    rf"""(?:^|/)(?:
        {"|".join(guide for layout in layouts() for guide in layout.guides)}
      | {"|".join(each for layout in layouts() for each in layout.context)}
      | \.github/reaudit
      | (?:\.?mcp|hooks)\.json\Z
      | evals(?:/|\Z)
    ) | \.(?:eval\.ya?ml|results\.json|design\.md)\Z""",
    re.IGNORECASE | re.VERBOSE,
)
# The folder of a skill or of a plugin, from the file that makes it one.
SKILL = late(r"(.*/|)skill\.md", re.IGNORECASE | re.DOTALL)
PLUGIN = late(
    rf"""(.*?/|)(?:
        (?:\.[\w-]*plugin/|{any_of(host_folders())}/(?:plugins/)?)?(?:plugin|marketplace)\.json
      | {any_of(plugin_manifests())}
    )""",
    re.VERBOSE | re.DOTALL,
)
# What a manifest can name as a definition. No suffix may be a link to a folder.
NAMEABLE = ("", ".md", ".toml", ".json", ".yml", ".yaml")
# Files that can name a role's file, a hook's script or a server's, anywhere in the project.
SETTINGS = late(
    rf"""(?:^|/)(?:
        (?:{any_of(host_folders())}|hooks)/(?!plugin\.|marketplace\.)[^/]+\.jsonc?
      | \.?mcp\.json
      | {any_of(settings_files())}
    )\Z | \A(?:{any_of(plugin_manifests())})\Z""",
    re.VERBOSE,
)
# What a definition's own hook may run. Finding out would take reading every definition.
# A `.gitignore` tells whether a missing one is generated.
SCRIPT = late(
    r"\.(?:sh|bash|zsh|ps1|gitignore)\Z|(?:^|/)(?:hooks|scripts|bin)/(?!.*\.md\Z)", re.IGNORECASE
)
# Markdown that is a definition by its content, wherever it lies.
NAMED_FRONTMATTER = late(r"\ufeff?---.*\n(?:(?!---).*\n){0,200}?name[ \t]*:")
ADDS_A_NAME = late(
    r"^\+(?:\ufeff?---|(?:name|description)[ \t]*[:=]|[#*_> ]*You(?: are|'re) )", re.MULTILINE
)
MOST_OPENED = 100  # files; with more, the audit is as quick


def is_relevant(
    base: Snapshot, changed: Collection[str], removed: Collection[str], config: Config
) -> bool:
    """`changed` holds every added, edited and removed path.

    Only the files that `first_reads` lists are read. While the snapshot lacks one the answer is
    "yes", and it is noted as missing: fetch it and ask again.
    """
    if any(is_named(path, config) for path in changed):
        return True
    defining = [path for path in base.entries if DEFINING.search(path) or _collected(path, config)]
    # What lies behind a link to a host's folder is listed under another name.
    links = [path for path in defining if base.entries[path].mode is Mode.LINK]
    defining += [f"{link}/{name}" for link in links for name in _leads(link)]
    guides = base.from_names(guide_paths)
    if removed and (defining or guides or any(map(_is_settings, base.entries))):
        return True  # a definition or a guide may link to any file, and a hook's script import it
    if defining and any(refusal(name) for path in changed for name in path.split("/")):
        return True  # it stops the checkout by which a plugin is installed
    if any(_owned(changed, defining)) or (defining and any(map(SCRIPT.search, changed))):
        return True
    try:
        if _is_in_a_fixture(base, changed) or holds_a_definition(base, changed):
            return True
        if _is_a_target(base, changed) or _is_in_settings(base, changed, defining):
            return True
        targets = _link_targets(base, defining, config)
    except Unreadable:
        return True
    return any(_on_one_branch(path, target) for target in targets for path in changed)


def first_reads(base: Snapshot, changed: Collection[str]) -> list[Entry]:
    """The files that `is_relevant` reads, so that they can be fetched together beforehand."""
    paths = [*base.links, *_openable(base, changed)]
    paths += (path for path in base.entries if _is_settings(path) or is_suite(path))
    return [base.entries[p] for p in paths if base.entries[p].mode is not Mode.SUBMODULE]


def holds_a_definition(tree: Snapshot, paths: Iterable[str]) -> bool:
    """Whether any of these is a definition by its content. In doubt it is "yes"."""
    entries = [tree.entries[path] for path in _openable(tree, paths)]
    if len(entries) > MOST_OPENED:
        return True
    try:
        return any(map(_is_a_definition, entries, _texts(tree, entries)))
    except Unreadable:
        return True


def _is_a_definition(entry: Entry, text: str) -> bool:
    if NAMED_FRONTMATTER.match(text):
        return True
    if not may_be_catalogued(entry.path):
        return False
    return may_be_described(text) or likeness(text.encode(), entry.path) is not None


def may_become_definitions(changed: Iterable[str], patches: Mapping[str, str]) -> list[str]:
    """The files that `holds_a_definition` must be asked about at the head as well."""
    likely = filter(_may_define, changed)
    return [path for path in likely if path not in patches or ADDS_A_NAME.search(patches[path])]


def _may_define(path: str) -> bool:
    is_readme = path.rpartition("/")[2] == "README.md"
    return not is_readme and (path.lower().endswith(".md") or may_be_catalogued(path))


def _openable(tree: Snapshot, paths: Iterable[str]) -> list[str]:
    present = (path for path in paths if _may_define(path) and path in tree.entries)
    return [path for path in present if tree.entries[path].mode is Mode.FILE]


def likely_read(path: str, config: Config) -> bool:
    """Whether a changed file is worth fetching before the audit asks for it."""
    return path.endswith(NAMEABLE[1:]) and is_named(path, config) and not config.ignores(path)


def is_named(path: str, config: Config) -> bool:
    """Whether the path alone makes a change relevant."""
    is_known = DEFINING.search(path) or CONTEXT.search(path) or path in NEAR_PATHS
    return bool(is_known) or _collected(path, config)


def _collected(path: str, config: Config) -> bool:
    return any(matcher((collection.path,))(path) for collection in config.collections)


def _leads(folder: str) -> tuple[str, ...]:
    """The files in it that can name definitions elsewhere."""
    if folder.endswith("plugin"):
        return ("plugin.json",)
    files = (path.rpartition("/") for path in settings_files())
    return tuple(name for home, _, name in files if home and folder.endswith(home))


def _is_a_target(base: Snapshot, changed: Iterable[str]) -> bool:
    """Whether an eval suite may name a changed file as its target. Raises Unreadable."""
    names = {posixpath.basename(p) for p in changed if p.lower().endswith((".md", ".toml"))}
    suites = [entry for path, entry in base.entries.items() if is_suite(path)] if names else []
    text = "\n".join(_texts(base, (entry for entry in suites if entry.mode is not Mode.SUBMODULE)))
    return any(name in text for name in names)


def _is_in_a_fixture(base: Snapshot, changed: Iterable[str]) -> bool:
    """An eval suite's fixtures can lie anywhere too. Raises Unreadable."""
    suites = [e for path, e in base.entries.items() if is_suite(path) and e.mode is Mode.FILE]
    if not any("fixture" in text.lower() for text in _texts(base, suites)):
        return False
    from rules.evals.suites.suite_file import parse_suite  # late: most projects have no suite

    places = {
        posixpath.normpath(posixpath.join(posixpath.dirname(suite.path), fixture))
        for suite in suites
        for fixture in base.parsed(suite.path, parse_suite).suite.fixtures()
    }
    folders = {base.resolve(place) or place for place in places}
    return any(_on_one_branch(path, folder) for folder in folders for path in changed)


def _is_in_settings(base: Snapshot, changed: Iterable[str], defining: Iterable[str]) -> bool:
    """Whether a host's settings mention a changed file, by any path. Raises Unreadable."""
    paths = {path for path in (*defining, *base.entries) if _is_settings(path)}
    text = "\n".join(_texts(base, [base.entry(path) for path in paths if base.exists(path)]))
    return any(posixpath.basename(path) in text for path in changed)


def _is_settings(path: str) -> bool:
    return path.endswith((".json", ".jsonc", *settings_files())) and bool(SETTINGS.search(path))


def _texts(base: Snapshot, entries: Iterable[Entry]) -> list[str]:
    """Their content. Raises Unreadable after noting all that are missing, for a single fetch."""
    entries = list(entries)
    for entry in entries:
        with suppress(Unreadable):
            base.blobs.get(entry)
    return [base.blobs.get(entry).decode(errors="replace") for entry in entries]


def _folders(pattern: re.Pattern[str], paths: Iterable[str]) -> tuple[str, ...]:
    return tuple({match[1] for path in paths if (match := pattern.fullmatch(path))})


def _owned(paths: Iterable[str], defining: Collection[str]) -> Iterator[str]:
    """The paths that belong to a skill, or that a manifest may name."""
    skills, plugins = _folders(SKILL, defining), _folders(PLUGIN, defining)
    # A plugin at the root shares its folder with the rest of the repository.
    whole = (*skills, *filter(None, plugins))
    suffixes = set(NAMEABLE) if "" in plugins else set()
    if any(path.endswith(settings_files()) for path in defining):
        suffixes.add(".toml")  # a role's file can be anywhere
    for path in paths:
        if path.startswith(whole) or posixpath.splitext(path)[1].lower() in suffixes:
            yield path


def _link_targets(base: Snapshot, defining: Collection[str], config: Config) -> set[str]:
    """Where links lead from the places that matter, and on from there. Raises Unreadable."""
    links = {path for path, entry in base.entries.items() if entry.mode is Mode.LINK}
    pending = {link for link in links if config.collections or is_named(link, config)}
    pending.update(_owned(links, defining))
    targets: set[str] = set()
    while pending:
        links -= pending
        found = _follow(base, pending)
        targets |= found
        pending = {link for link in links if any(_on_one_branch(link, t) for t in found)}
    return targets


def _follow(base: Snapshot, links: Collection[str]) -> set[str]:
    found = set()
    for link, text in zip(links, _texts(base, (base.entries[p] for p in links)), strict=True):
        # As written, since the change may create it; and as it resolves today.
        found.add(posixpath.normpath(posixpath.join(posixpath.dirname(link), text)))
        with suppress(Unreadable):
            found.add(base.resolve(link) or ".")
    return found


def _on_one_branch(path: str, target: str) -> bool:
    """One of the two is the other, or lies inside it."""
    return target == "." or f"{path}/".startswith(f"{target}/") or target.startswith(f"{path}/")
