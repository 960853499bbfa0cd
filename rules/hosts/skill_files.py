"""The project's skills wherever they lie, and where each that no host finds belongs."""

import re
from collections.abc import Iterator

from rules.hosts.outside import BUILT_IN, PLAIN_DOCUMENT, agent_shape, host_by_shape
from rules.hosts.places import in_host_folder, plugin_folders
from rules.hosts.site import Site, is_fixture
from rules.hosts.tree import File
from rules.model.definition import SKILL_FILE
from rules.model.paths import join
from rules.model.snapshot import Unreadable

SKILLS_FOLDER = "skills"
NO_SKILL_FOLDERS = frozenset({"agents", "commands", "docs", "references", "templates"})
NEAR_SKILL_NAMES = ("skills.md", "skill.md.txt", "skill.md.md", "skill.txt")
# Signs of a plugin whose skills no loader looks for.
OTHER_PLUGINS = (".cursor-plugin",)


def skill_files(site: Site) -> list[File]:
    """The project's `SKILL.md` files, and those that are called so in another case."""
    found = []
    for file in site.project.named(SKILL_FILE.lower()):
        folder = file.path.rpartition("/")[0]
        # A skill may well be called `tests`.
        if is_fixture(folder.rpartition("/")[0]):
            continue
        # Another tool's folder of links only mirrors files that lie elsewhere.
        if file.is_link and is_for_other_tool(file.path):
            continue
        if file.name == SKILL_FILE or _is_misnamed_skill(site, file, folder):
            found.append(file)
    return found


def near_skills(site: Site) -> Iterator[tuple[File, str]]:
    """Skills under another file name in a host's or plugin's `skills`, and where each belongs."""
    holders = site.sources.project.holders
    plugins = {home for folder in plugin_folders() for home in holders.get(folder, ())}
    for home in holders.get("skills", ()):
        is_hosts = in_host_folder().fullmatch(home.rpartition("/")[2] + "/")
        if not is_fixture(home) and (is_hosts or home in plugins):
            yield from _near_skills_in(site, join(home, "skills"))


def _near_skills_in(site: Site, folder: str) -> Iterator[tuple[File, str]]:
    names = site.project.names(folder)
    for name in names:
        inside = site.project.names(join(folder, name))
        if "skill.md" in map(str.lower, inside):
            continue
        if PLAIN_DOCUMENT.fullmatch(name) or re.search("(?i)^_|template|^skill.md", name):
            continue
        stem = name.removesuffix(".md")
        paths = [join(name, n) for n in inside if n.lower() in (*NEAR_SKILL_NAMES, name + ".md")]
        if stem != name and stem not in names:
            paths.append(name)
        for path in (join(folder, path) for path in paths):
            if host_by_shape(site, path) and (file := site.project.file(path)):
                yield file, join(folder, stem, SKILL_FILE)


def is_for_other_tool(path: str) -> bool:
    """Whether a path is another tool's: built into it, or in its folder, such as `.cursor`."""
    hidden = {name for name in path.split("/")[:-1] if name.startswith(".")}
    is_apart = hidden - plugin_folders() or BUILT_IN.search(path)
    return bool(is_apart) and not in_host_folder().search(path)


def _is_misnamed_skill(site: Site, file: File, folder: str) -> bool:
    """`docs/skill.md` and `commands/skill.md` are only files about skills."""
    if SKILL_FILE in site.project.names(folder):
        return False
    if "skills" in folder.split("/")[-2:-1]:
        return True
    if not NO_SKILL_FOLDERS.isdisjoint(folder.split("/")):
        return False
    try:
        return file.parsed(agent_shape, file.name) is not None
    except Unreadable:
        return False
