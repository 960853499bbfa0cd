"""The config in force for a pull request: the base branch's, over the owner's defaults."""

from bot.github.neighbours import Neighbour
from bot.readers.github import GitHubReader
from rules.checks.registry import vocabulary
from rules.config.file import parse_config
from rules.model.config import CONFIG_PATH, Config
from rules.model.words import code


def defaults_repository(full_name: str) -> str:
    return full_name.partition("/")[0] + "/.github"


async def neighbour_config(neighbour: Neighbour, reader: GitHubReader) -> bytes:
    """Another repository's config file; empty if it has none."""
    if neighbour.config is not None:
        return neighbour.config
    tree = await reader.tree(neighbour.repo, neighbour.head)
    found = await reader.blobs(neighbour.repo, [e for e in tree if e.path == CONFIG_PATH])
    return next((content for content in found.values() if isinstance(content, bytes)), b"")


async def owner_defaults(
    neighbour: Neighbour | None, reader: GitHubReader
) -> tuple[Config, tuple[str, ...]]:
    """The defaults, and a note if their file is broken."""
    if neighbour is None or not (data := await neighbour_config(neighbour, reader)):
        return Config(), ()
    parsed = parse_config(data, vocabulary())
    if not parsed.messages:
        return parsed.config, ()
    name = code(neighbour.repo.full_name)
    note = f"The defaults in {name} are broken and were left out. {parsed.messages[0]}"
    return parsed.config, (note,)
