from collections.abc import Iterator

from rules.formats.patterns import late
from rules.hosts.about import host_label
from rules.hosts.causes import real_path
from rules.hosts.claude import CLAUDE
from rules.hosts.claude.manifests import PLUGIN
from rules.hosts.codex import CODEX
from rules.hosts.copilot import COPILOT
from rules.hosts.markdown import SKILL_FILE
from rules.hosts.outside import HOST_FOLDER, is_for_other_tool, near_skills, skill_files
from rules.hosts.site import Site, upwards
from rules.hosts.spec import SPEC
from rules.hosts.tree import File, join
from rules.model.config import matcher
from rules.model.definition import HOST_IDS
from rules.model.finding import Hit, Severity
from rules.model.rule import Context, rule
from rules.model.words import code, series

HOMES = {CLAUDE: ".claude/skills", CODEX: ".agents/skills", COPILOT: ".github/skills"}
SAMPLES = late(r"(?:^|/)_?(?:assets|docs|evals|examples?|references|samples?|templates?)/")
OTHER_PLUGINS = (".codex-plugin", ".cursor-plugin", ".github/plugin", "gemini-extension.json")
TEXT = "---\nname: release\ndescription: Use to cut a release.\n---\nTag it, then check the tag.\n"


@rule(
    "skill-undiscovered",
    Severity.WARNING,
    what="A skill is misnamed, or lies where no host that the project uses looks for it.",
    why="A host says nothing about a file that it never finds.",
    bad={".claude/skills/release/skill.md": TEXT},
    good={".claude/skills/release/SKILL.md": TEXT},
)
def check(context: Context) -> Iterator[Hit]:
    fleet = context.fleet
    site = Site(fleet.sources, fleet.config)
    hosts = [host for host in HOST_IDS if host in fleet.targets and host != SPEC]
    found = {real_path(fleet, d.path) for d in fleet.definitions if d.host != SPEC}
    found.update(path for broken in fleet.manifest_faults for path in broken.lost)
    collections = tuple(collection.path for collection in fleet.config.collections)
    plugins = set(site.holders(*OTHER_PLUGINS))
    claude_plugins = set(site.holders(PLUGIN)) if CLAUDE in hosts else set()
    near = dict(near_skills(site))
    for file in (*skill_files(site), *near):
        if file.real in found or (collections and matcher(collections)(file.path)):
            continue
        who = _labels(hosts or list(HOMES))
        plugin = next((f for f in upwards(file.path) if f in claude_plugins), None)
        if file in near and file.path.count("/") < near[file].count("/"):
            place = code(near[file])
            message = (
                f"{who} will not find a skill without a folder of its own. Move it to {place}."
            )
            yield Hit(file.path, 1, 1, message, "flat")
        elif file.name != SKILL_FILE:
            message = f"{who} will not find a skill unless its file is `{SKILL_FILE}`. Rename it."
            yield Hit(file.path, 1, 1, message, "misnamed")
        elif hosts and not _is_meant_elsewhere(site, file, plugins):
            yield Hit(file.path, 1, 1, _misplaced(file, hosts, plugin), "misplaced")


def _is_meant_elsewhere(site: Site, file: File, plugins: set[str]) -> bool:
    path, cwd = file.path, site.sources.cwd
    if host_folder := HOST_FOLDER.search(path):
        # With a working directory, other packages are simply not being looked at.
        away = cwd is not None and path[: host_folder.start()] not in upwards(cwd)
        return away or bool(SAMPLES.search(path.rpartition("/")[0]))
    if is_for_other_tool(path):
        return not site.config.hosts
    above = upwards(path.rpartition("/")[0])
    # A repository that is one skill, a sample, or another tool's plugin.
    return "/" not in path or not plugins.isdisjoint(above) or bool(SAMPLES.search(path))


def _misplaced(file: File, hosts: list[str], plugin: str | None) -> str:
    if plugin is not None and not HOST_FOLDER.search(file.path):
        return (
            f"{host_label(CLAUDE)} will not find a skill in this folder of a plugin. Move it to "
            f"{code(join(plugin, 'skills/NAME') + '/')}, or list its folder under `skills` in "
            "`plugin.json`."
        )
    homes = series([f"`{HOMES[host]}/NAME/`" for host in hosts], "or")
    message = f"{_labels(hosts)} will not find a skill in this folder. Move it to {homes}"
    if HOST_FOLDER.search(file.path):
        return f"{message}."
    pattern = f"{file.path.partition('/')[0]}/**/{SKILL_FILE}"
    return (
        f"{message}, or, if it is for others to install, name {code(pattern)} under `collections`."
    )


def _labels(hosts: list[str]) -> str:
    return series([host_label(host) for host in hosts])
