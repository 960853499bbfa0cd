"""A repository of many packages, no two of which have the same tree."""

from tests.support.files import agent

AGENT_EVERY = 50  # packages


def monorepo(packages, files):
    """Each package has `files` files. Some, the last among them, also have an agent."""
    tree = {"README.md": "# Mono\n", ".claude/agents/planner.md": agent("planner")}
    for number in range(packages):
        package = f"packages/p{number:04}"
        tree[f"{package}/README.md"] = f"# Package {number}\n"
        tree[f"{package}/src/version.py"] = f"version = {number}\n"
        tree |= {f"{package}/src/file{n}.py": f"value = {n}\n" for n in range(files - 2)}
        if number % AGENT_EVERY == 0 or number == packages - 1:
            description = f"Keeps ledger{number} of region{number} in order."
            tree[f"{package}/.claude/agents/helper.md"] = agent(f"helper{number}", description)
    return tree


def edits(packages, moved, turn):
    """A commit that edits `moved` packages, spread over them all."""
    numbers = range(0, packages, packages // moved)[:moved]
    return {f"packages/p{n:04}/src/version.py": f"version = {n}.{turn}\n" for n in numbers}
