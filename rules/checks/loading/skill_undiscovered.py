import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rules.analysis.releases.unlisted import unlisted_plugins
from rules.formats.patterns import late
from rules.hosts.causes import hosts_do
from rules.hosts.host import Host
from rules.hosts.markdown import folder_name
from rules.hosts.misnamed import misnamed_manifests
from rules.hosts.outside import BUILT_IN
from rules.hosts.places import in_host_folder
from rules.hosts.registry import host_label, runtimes
from rules.hosts.site import Site
from rules.hosts.skill_files import (
    OTHER_PLUGINS,
    SKILLS_FOLDER,
    is_for_other_tool,
    near_skills,
    skill_files,
)
from rules.hosts.tree import File
from rules.model.config import matcher
from rules.model.definition import SKILL_FILE, Definition, Kind, Scope
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.paths import join, upwards
from rules.model.plugin import Plugin
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, count, series

SAMPLES = late(r"(?:^|/)_?(?:assets|docs|evals|examples?|references|samples?|templates?)/")
TEXT = "---\nname: release\ndescription: Use to cut a release.\n---\nTag it, then check the tag.\n"


@rule(
    "skill-undiscovered",
    Severity.WARNING,
    reach=Reach.TREE,
    what="A skill is misnamed, or lies where no host that the project uses looks for it.",
    why="A host says nothing about a file that it never finds.",
    bad={".claude/skills/release/skill.md": TEXT},
    good={".claude/skills/release/SKILL.md": TEXT},
)
def check(view: View) -> Iterator[Hit]:
    fleet = view.fleet
    site = Site(fleet.sources, fleet.config)
    readers = [host for host in runtimes() if Kind.SKILL in host.layout.homes]
    hosts = [host for host in readers if host.id in fleet.targets]
    who = series([host.label for host in hosts or readers])
    near, moved = dict(near_skills(site)), dict(_moved_out(view))
    yield from moved.values()
    yield from _linked_without_a_folder(view)
    misplaced = []
    for file in _unread(view, (*skill_files(site), *near)):
        if file.path in moved:
            continue
        if file in near and file.path.count("/") < near[file].count("/"):
            place = code(near[file])
            message = (
                f"{who} will not find a skill without a folder of its own. Move it to {place}."
            )
            yield Hit(file.path, 1, 1, message, "flat")
        elif file.name != SKILL_FILE:
            message = f"{who} will not find a skill unless its file is `{SKILL_FILE}`. Rename it."
            yield Hit(file.path, 1, 1, message, "misnamed")
        elif not hosts or _is_meant_elsewhere(site, file):
            continue
        elif original := _shipped_namesake(view, file):
            message = f"No host reads this copy. The plugin ships {code(original)} instead."
            yield Hit(file.path, 1, 1, message, "misplaced", severity=Severity.NOTICE)
        else:
            message = _misplaced_in_a_plugin(view, file) or _misplaced(file, hosts)
            misplaced.append(Hit(file.path, 1, 1, message, "misplaced"))
    yield from _once_for_each_folder(view, misplaced)


def _once_for_each_folder(view: View, hits: Iterable[Hit]) -> Iterator[Hit]:
    """Skills that one change adds side by side have one cause, so the first stands for all."""
    added = defaultdict(list)
    for hit in hits:
        if view.before and view.old_path(hit.path) not in view.before.fleet.sources.project.entries:
            added[posixpath.dirname(posixpath.dirname(hit.path))].append(hit)
        else:
            yield hit
    for first, *others in added.values():
        if others:
            more = f"The same goes for {count(len(others), 'more skill')} beside it."
            paths = tuple(other.path for other in others)
            first = first._replace(message=f"{first.message} {more}", related=paths)
        yield first


def _moved_out(view: View) -> Iterator[tuple[str, Hit]]:
    """Skills that the change takes from a host's folder, which may leave no sign of that host."""
    if view.before is None:
        return
    for old, new in view.renames.items():
        readers = [d for d in view.before.fleet.by_path.get(old, ()) if _is_in_use(d)]
        readings = view.fleet.readings_of(new)
        is_placed = any(d.is_hosted and d.scope is not Scope.COLLECTION for d in readings)
        is_skill = new.endswith(f"/{SKILL_FILE}") and not is_for_other_tool(new)
        if readers and is_skill and not is_placed and not _is_collected(view.fleet, new):
            who = hosts_do(list(dict.fromkeys(d.host for d in readers)), "load")
            home = code(f"{readers[0].folder}/")
            message = f"{who} this skill from {home}, and will not find it here. Move it back."
            yield new, Hit(new, 1, 1, message, "misplaced")


def _linked_without_a_folder(view: View) -> Iterator[Hit]:
    """A link that the change puts directly in a plugin's `skills`. A file there is misnamed."""
    lone = f"/{SKILLS_FOLDER}/{SKILL_FILE}"
    for path in sorted(path for path in view.changed if f"/{path}".endswith(lone)):
        links = (d for d in view.fleet.by_path.get(path, ()) if d.real != path)
        skill = next((d for d in links if d.scope is Scope.PLUGIN and d.is_sound), None)
        if skill and not any(each.path == path for each in view.fleet.manifest_faults):
            message = (
                f"{host_label(skill.host)} takes all of `{SKILLS_FOLDER}` for this one skill, and "
                "would find no other beside it. Move the link into a folder of its own."
            )
            yield Hit(path, 1, 1, message, "flat")


def _is_in_use(skill: Definition) -> bool:
    is_live = skill.is_hosted and skill.is_sound and skill.folder is not None
    return is_live and skill.scope is Scope.PROJECT


def _is_collected(fleet: Fleet, path: str) -> bool:
    collections = tuple(collection.path for collection in fleet.config.collections)
    return bool(collections) and matcher(collections)(path)


def _is_in_a_catalogued_skill(fleet: Fleet, path: str) -> bool:
    """Such a file is installed with the skill around it."""
    above = (fleet.by_path.get(join(folder, SKILL_FILE), ()) for folder in upwards(path)[2:])
    return any(d.is_guessed for readings in above for d in readings)


def _unread(view: View, files: Iterable[File]) -> Iterator[File]:
    """Those that no host reads, no other finding accounts for and no collection names."""
    fleet = view.fleet
    lost = {path for broken in fleet.manifest_faults for path in broken.lost}
    for file in files:
        if file.real in lost or any(d.is_hosted for d in fleet.readings_of(file.real)):
            continue
        if _is_collected(fleet, file.path) or _is_in_a_catalogued_skill(fleet, file.path):
            continue
        if view.fact(_explained_folders).isdisjoint(upwards(file.path)):
            yield file


def _explained_folders(view: View) -> set[str]:
    """Plugins of which the manifest is misnamed, or which lack both that and an entry."""
    misnamed = {each.root for each in misnamed_manifests(view.fleet.sources.project)}
    unlisted = {each.root for each in view.fact(unlisted_plugins) if not each.is_passed_over}
    known = {plugin.root for plugin in view.fleet.plugins if plugin.manifest}
    return (misnamed | unlisted) - known


def _is_meant_elsewhere(site: Site, file: File) -> bool:
    path, cwd = file.path, site.sources.cwd
    if host_folder := in_host_folder().search(path):
        # With a working directory, other packages are simply not being looked at.
        away = cwd is not None and path[: host_folder.start()] not in upwards(cwd)
        return away or bool(SAMPLES.search(path.rpartition("/")[0]))
    if is_for_other_tool(path):
        return not site.config.hosts
    plugins = site.once(_holders, *OTHER_PLUGINS)
    above = upwards(path.rpartition("/")[0])
    # A repository that is one skill, another tool's plugin, a sample, or a program's own skill.
    is_aside = SAMPLES.search(path) or BUILT_IN.search(path)
    return "/" not in path or not plugins.isdisjoint(above) or bool(is_aside)


def _misplaced(file: File, hosts: list[Host]) -> str:
    name = _folder_name(file)
    homes = dict.fromkeys(code(f"{host.layout.homes[Kind.SKILL][0]}/{name}/") for host in hosts)
    who = series([host.label for host in hosts])
    message = f"{who} will not find a skill in this folder. Move it to {series([*homes], 'or')}"
    if in_host_folder().search(file.path):
        return f"{message}."
    pattern = f"{file.path.partition('/')[0]}/**/{SKILL_FILE}"
    return (
        f"{message}, or, if it is for others to install, name {code(pattern)} under `collections`."
    )


def _plugin_around(view: View, file: File) -> Plugin | None:
    plugins = view.fact(_plugins_by_root)
    return next((plugins[folder] for folder in upwards(file.path) if folder in plugins), None)


def _shipped_namesake(view: View, file: File) -> str | None:
    """The path of the skill that its plugin already has where this one would belong."""
    if (plugin := _plugin_around(view, file)) is None:
        return None
    path = join(plugin.root, SKILLS_FOLDER, _folder_name(file), SKILL_FILE)
    return path if any(d.is_hosted for d in view.fleet.by_path.get(path, ())) else None


def _misplaced_in_a_plugin(view: View, file: File) -> str | None:
    plugin = _plugin_around(view, file)
    if plugin is None or in_host_folder().search(file.path.removeprefix(plugin.root)):
        return None
    lister = plugin.manifest or (plugin.entry and plugin.entry.name.path)
    listing = f"its folder under `skills` in {code(lister)}"
    proper = join(plugin.root, SKILLS_FOLDER, _folder_name(file))
    if file.path == join(proper, SKILL_FILE):
        return (
            f"{host_label(plugin.host)} installs only the skills that {code(plugin.name)} lists. "
            f"List {listing}."
        )
    message = (
        f"{host_label(plugin.host)} will not find a skill in this folder of a plugin. Move it to "
        f"{code(proper + '/')}"
    )
    return f"{message}, or list {listing}." if plugin.can_list_skills else f"{message}."


def _folder_name(file: File) -> str:
    name = folder_name(file.path, "NAME")
    return "NAME" if name == SKILLS_FOLDER else name


def _plugins_by_root(view: View) -> dict[str, Plugin]:
    return {plugin.root: plugin for plugin in reversed(view.fleet.plugins)}


def _holders(site: Site, *markers: str) -> set[str]:
    return set(site.holders(*markers))
