"""A project's settings. `rules.config.file` reads them from `.github/reaudit.yml`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

CONFIG_PATH = ".github/reaudit.yml"


class Collection(NamedTuple):
    """Definitions kept outside a host's folders."""

    path: str  # a pattern, as for `matcher`
    host: str


class Vocabulary(NamedTuple):
    """The ids that a config may name. `rules.checks.vocabulary` knows them."""

    hosts: tuple[str, ...]
    rules: tuple[str, ...]


@dataclass(frozen=True)
class Scopes:
    user: tuple[str, ...] = ()  # repositories laid out like a home folder
    author_dotfiles: bool = True
    managed: str | None = None
    share_with: tuple[str, ...] = ()  # in a private scope's own config: who may read it


@dataclass(frozen=True)
class Config:
    hosts: tuple[str, ...] = ()  # empty: those whose folders the project uses
    fail_on: Literal["error", "warning", "never"] = "error"
    approve_gains: bool = False  # a gain fails the check until a reviewer keeps it
    mode: Literal["suggest", "audit-only"] = "suggest"
    second_opinion: bool = False  # the App may send definitions to its operator's model
    rules: Mapping[str, str] = field(default_factory=dict)  # id to a severity or "off"
    ignore: tuple[str, ...] = ()
    collections: tuple[Collection, ...] = ()
    guesses_catalogues: bool = True  # False when `collections` is given and empty
    scopes: Scopes = Scopes()
    # What a host newer than the one that reaudit was checked against has added.
    extra_keys: tuple[str, ...] = ()
    extra_tools: tuple[str, ...] = ()
    extra_models: tuple[str, ...] = ()

    def ignores(self, path: str) -> bool:
        return bool(self.ignore) and matcher(self.ignore)(path)


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Match paths as a `.gitignore` file with these lines would. Raises ValueError."""
    # Late: most projects have no pattern.
    import re2  # type: ignore[import-untyped]
    from pathspec import GitIgnoreSpec

    try:
        # Python's own engine takes hours over a pattern such as `*a*a*a*a*a*a*b`.
        spec = GitIgnoreSpec.from_lines(patterns, backend="re2")
    except (re.error, re2.error) as error:
        raise ValueError(str(error)) from None
    return lambda path: spec.match_file(path.encode(errors="replace").decode())
