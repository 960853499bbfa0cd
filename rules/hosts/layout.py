"""Where a host keeps things. Whatever must know a folder's name asks a layout."""

from collections.abc import Mapping
from typing import NamedTuple

from rules.model.definition import Kind


class Telltale(NamedTuple):
    """How to know a file that was written for the host, wherever it lies."""

    kind: Kind
    ending: str  # of its name
    mark: str  # a regular expression for a line of its frontmatter or TOML; other hosts have none


class Attachment(NamedTuple):
    """How a prompt has a file sent along with it."""

    sign: str = ""  # stands before the path
    is_from_own_folder: bool = False  # the path starts beside the prompt, not at the project's root
    ends_at_space: bool = False  # so punctuation after the path is taken to be part of it


class Layout(NamedTuple):
    """Paths start at a project's root, or at any package inside it."""

    folders: tuple[str, ...] = ()  # whatever lies in these concerns the host
    signs: tuple[str, ...] = ()  # a project that has one of these uses the host
    # A folder that several hosts read. When it is the only sign of any, they are all presumed.
    presumed_by: str = ""
    # The folders that it loads each kind from, the one to recommend first.
    homes: Mapping[Kind, tuple[str, ...]] = {}
    watched: str = ""  # a folder that a running host sees only if it was there at the start
    user_paths: tuple[str, ...] = ()  # all that it reads in a home folder; the rest is private
    endings: tuple[str, ...] = ()  # of file names that are its definitions wherever they lie
    other_prompts: tuple[str, ...] = ()  # endings of files with frontmatter that its editors read
    other_prompt_keys: tuple[str, ...] = ()  # the keys that those may have
    telltales: tuple[Telltale, ...] = ()
    # Each makes a plugin, or a list of them, of the folder that it starts at. A plugin's is first.
    manifests: tuple[str, ...] = ()
    other_manifests: tuple[str, ...] = ()  # places that it reads too, and that other tools use
    settings: tuple[str, ...] = ()  # files that can name a definition anywhere in the project
    guides: tuple[str, ...] = ()  # regular expressions for its files of standing instructions
    scoped_guides: tuple[str, str] | None = None  # their ending, and the key with their patterns
    guards: tuple[str, ...] = ()  # regular expressions for its hooks and deny rules
    context: tuple[str, ...] = ()  # the same for other paths whose change calls for a review
    skill_variable: str = ""  # what stands for a skill's own folder in its prompt
    plugin_variable: str = ""  # the same for the plugin's folder, in any prompt of a plugin
    other_variables: tuple[str, ...] = ()  # named like those two, for folders that nobody ships
    attachment: Attachment = Attachment()
