"""Tell whether a change can be dismissed on its surroundings, in a tree too large to list.

The surroundings are the folders above the changed files, and the hosts' folders in those. Another
package can still reach a file, through a link, a setting or an eval suite. So they are enough only
for a file that is nothing such a pointer would lead to: no definition, settings file or script.
"""

from collections.abc import Collection, Mapping

from rules.engine.relevance import SCRIPT, is_named
from rules.formats.patterns import late
from rules.hosts.places import top_folders
from rules.model.config import Config
from rules.model.paths import upwards
from rules.model.snapshot import Mode, Snapshot, Unreadable

# Of definitions, manifests and settings, whatever they hold.
STRUCTURED = (".toml", ".json", ".jsonc", ".yml", ".yaml")
# Frontmatter, a TOML key or a shebang, in the bytes that a file opens with.
OPENING = late(r"\W{0,3}\s*(?:---|#!|(?:name|description|developer_instructions) ?=)")
OPENING_BYTES = 256


def folders_above(changed: Collection[str]) -> set[str]:
    """Each ends in a slash, but for the root."""
    return {folder and f"{folder}/" for path in changed for folder in upwards(path)[1:]}


def is_surrounding(folder: str, above: Collection[str]) -> bool:
    """Whether a folder, ending in a slash, is one of `above` or lies in a host's folder there."""
    if folder in above:
        return True
    parent = max((each for each in above if folder.startswith(each)), key=len, default="")
    name = folder.removeprefix(parent).partition("/")[0]
    return name in top_folders() or is_named(f"{name}/any.md", Config())


def are_enough(outline: Snapshot, changed: Collection[str], patches: Mapping[str, str]) -> bool:
    """Whether `outline`, which holds the surroundings, can stand in for the whole tree.

    The change must remove nothing. The changed files and the links around them are read.
    """
    if any(path.lower().endswith(STRUCTURED) or SCRIPT.search(path) for path in changed):
        return False
    if any(_adds_an_opening(patches.get(path, "")) for path in changed):
        return False
    above = folders_above(changed)
    links = [link for link in outline.links if is_named(link, Config())]
    near = [link for link in links if is_surrounding(link.rpartition("/")[0] + "/", above)]
    near += [link for link in links if "/" not in link]
    # Lists, so that every missing blob is noted at once.
    resolved = [_leads_to_a_file(outline, link) for link in near]
    plain = [_is_plain(outline, path, patches) for path in changed]
    return all(resolved) and all(plain)


def _leads_to_a_file(outline: Snapshot, link: str) -> bool:
    """False for a link to what is unlisted, or to a folder, which may be listed only in part."""
    try:
        outline.entry(link)
    except Unreadable:
        return False
    return True


def _adds_an_opening(patch: str) -> bool:
    """Whether a patch that starts at the file's top gives it an `OPENING`."""
    header, *lines = patch.split("\n")
    is_at_top = " +1," in header or " +1 " in header
    text = "\n".join(line[1:] for line in lines if not line.startswith("-"))
    return is_at_top and bool(OPENING.match(text))


def _is_plain(outline: Snapshot, path: str, patches: Mapping[str, str]) -> bool:
    """Whether the file was ordinary before the change, as far as its first bytes show."""
    entry = outline.entries.get(path)
    if path not in patches and path.lower().endswith(".md"):
        return False  # what it has become is unknown
    if entry is None:
        return True
    if entry.mode is not Mode.FILE:
        return False
    try:
        return not OPENING.match(outline.blobs.get(entry)[:OPENING_BYTES].decode(errors="replace"))
    except Unreadable:
        return False
