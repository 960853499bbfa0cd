from collections.abc import Iterable, Iterator

from rules.formats.patterns import late
from rules.hosts.host import Host
from rules.hosts.places import in_host_folder
from rules.hosts.registry import runtimes
from rules.hosts.site import Site
from rules.hosts.skill_files import OTHER_PLUGINS, is_for_other_tool, near_skills, skill_files
from rules.hosts.tree import File
from rules.model.config import matcher
from rules.model.definition import SKILL_FILE, Kind
from rules.model.finding import Hit, Severity
from rules.model.fleet import Fleet
from rules.model.paths import join, upwards
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, series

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
    near = dict(near_skills(site))
    for file in _unread(fleet, (*skill_files(site), *near)):
        if file in near and file.path.count("/") < near[file].count("/"):
            place = code(near[file])
            message = (
                f"{who} will not find a skill without a folder of its own. Move it to {place}."
            )
            yield Hit(file.path, 1, 1, message, "flat")
        elif file.name != SKILL_FILE:
            message = f"{who} will not find a skill unless its file is `{SKILL_FILE}`. Rename it."
            yield Hit(file.path, 1, 1, message, "misnamed")
        elif hosts and not _is_meant_elsewhere(site, file):
            yield Hit(file.path, 1, 1, _misplaced(site, file, hosts), "misplaced")


def _unread(fleet: Fleet, files: Iterable[File]) -> Iterator[File]:
    """Those that no host reads, no manifest's fault accounts for and no collection names."""
    lost = {path for broken in fleet.manifest_faults for path in broken.lost}
    collections = tuple(collection.path for collection in fleet.config.collections)
    for file in files:
        if file.real in lost or any(d.is_hosted for d in fleet.readings_of(file.real)):
            continue
        if not (collections and matcher(collections)(file.path)):
            yield file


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
    # A repository that is one skill, a sample, or another tool's plugin.
    return "/" not in path or not plugins.isdisjoint(above) or bool(SAMPLES.search(path))


def _misplaced(site: Site, file: File, hosts: list[Host]) -> str:
    is_in_a_hosts = in_host_folder().search(file.path)
    if not is_in_a_hosts and (message := _misplaced_in_a_plugin(site, file, hosts)):
        return message
    homes = dict.fromkeys(f"`{host.layout.homes[Kind.SKILL][0]}/NAME/`" for host in hosts)
    who = series([host.label for host in hosts])
    message = f"{who} will not find a skill in this folder. Move it to {series([*homes], 'or')}"
    if is_in_a_hosts:
        return f"{message}."
    pattern = f"{file.path.partition('/')[0]}/**/{SKILL_FILE}"
    return (
        f"{message}, or, if it is for others to install, name {code(pattern)} under `collections`."
    )


def _misplaced_in_a_plugin(site: Site, file: File, hosts: list[Host]) -> str | None:
    for host in (host for host in hosts if host.layout.manifests):
        manifest = host.layout.manifests[0]
        plugins = site.once(_holders, manifest)
        plugin = next((folder for folder in upwards(file.path) if folder in plugins), None)
        if plugin is not None:
            return (
                f"{host.label} will not find a skill in this folder of a plugin. Move it to "
                f"{code(join(plugin, 'skills/NAME') + '/')}, or list its folder under `skills` in "
                f"`{manifest.rpartition('/')[2]}`."
            )
    return None


def _holders(site: Site, *markers: str) -> set[str]:
    return set(site.holders(*markers))
