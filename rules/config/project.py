"""The config that a snapshot holds."""

from collections.abc import Callable

from rules.model.config import CONFIG_PATH, Config, Vocabulary
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.words import code

NEAR_PATHS = (".github/reaudit.yaml", ".github/.reaudit.yml", ".reaudit.yml")


def _has_config(project: Snapshot) -> bool:
    is_linked = ".github" in project.entries and project.exists(CONFIG_PATH)
    return CONFIG_PATH in project.entries or is_linked


def misnamed(project: Snapshot) -> list[str]:
    """Files that were meant as the config, where there is none."""
    return [] if _has_config(project) else [path for path in NEAR_PATHS if path in project.entries]


def read_config(
    project: Snapshot, vocabulary: Callable[[], Vocabulary], defaults: Config | None = None
) -> tuple[Config, list[str]]:
    """The config and its problems. With any problem, the config is the defaults.

    `vocabulary` is called only if there is a config, as it imports every rule.
    """
    defaults = defaults or Config()
    if not _has_config(project):
        advice = f"is not read. Name it {code(CONFIG_PATH)}."
        return defaults, [f"{code(path)} {advice}" for path in misnamed(project)]
    from rules.config.file import parse_config  # late: it loads the YAML parser

    try:
        parsed = parse_config(project.read(CONFIG_PATH), vocabulary(), defaults)
    except Unreadable as error:
        return defaults, [f"{code(CONFIG_PATH)} cannot be read: {error}."]
    return parsed.config, parsed.messages


def base_config(
    base: Snapshot, vocabulary: Callable[[], Vocabulary], defaults: Config | None = None
) -> tuple[Config, tuple[str, ...]]:
    """The config that a change is judged by, and a note if it is broken.

    It is the base's, so that a change cannot switch off its own review. A broken one is no
    failure: the change under review may be what mends it.
    """
    config, problems = read_config(base, vocabulary, defaults)
    lead = "The config on the base branch is broken, so the defaults apply."
    return config, tuple(f"{lead} {problem}" for problem in problems[:1])
