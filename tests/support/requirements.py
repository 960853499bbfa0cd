"""Derive the pins that `reaudit check` needs: `python -m tests.support.requirements FILE`."""

import ast
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
HEADER = (
    "# Written by `make requirements`: the part of requirements.txt that `reaudit check` needs.\n"
)
COMMAND = ("bot/__main__.py", "bot/cli/check.py")
IMPORTED_BY_NAME = ("rules/checks", "rules/hosts")  # rules and hosts are found at run time


def imported_modules(path):
    """Every name that may be a module, late imports included."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_files(module):
    """The files that importing it runs."""
    parts = module.split(".")
    for length in range(1, len(parts) + 1):
        place = ROOT.joinpath(*parts[:length])
        yield from filter(Path.exists, (place.with_suffix(".py"), place / "__init__.py"))


def libraries_of_check():
    """The top-level modules of other projects that `check` can reach."""
    pending = [ROOT / name for name in COMMAND]
    pending += [path for folder in IMPORTED_BY_NAME for path in (ROOT / folder).rglob("*.py")]
    seen, libraries = set(pending), set()
    while pending:
        for module in imported_modules(pending.pop()):
            top = module.partition(".")[0]
            if top in ("bot", "rules"):
                new = set(own_files(module)) - seen
                seen |= new
                pending += new
            elif top not in sys.stdlib_module_names:
                libraries.add(top)
    return libraries


def with_dependencies(distributions, pinned):
    """A dependency counts if it is pinned, on whichever platform or Python it is needed."""
    pending, found = [*map(canonicalize_name, distributions)], set()
    while pending:
        name = pending.pop()
        found.add(name)
        needs = [Requirement(text) for text in requires(name) or ()]
        usual = (need for need in needs if "extra" not in str(need.marker))
        pending += ({canonicalize_name(need.name) for need in usual} & pinned) - found
    return found


def pins_for_check():
    lines = (ROOT / "deploy/requirements.txt").read_text().splitlines(keepends=True)
    names = {line: canonicalize_name(Requirement(line.strip()).name) for line in lines}
    providers = packages_distributions()
    direct = {name for library in libraries_of_check() for name in providers[library]}
    needed = with_dependencies(direct, set(names.values()))
    assert needed <= set(names.values()), "deploy/requirements.txt lacks a library of `check`"
    return HEADER + "".join(line for line in lines if names[line] in needed)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(pins_for_check())
