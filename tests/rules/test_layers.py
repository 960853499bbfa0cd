"""Imports in `rules/` go one way, and what is particular to a host stays in `rules/hosts/`."""

import ast
import re
from collections import defaultdict
from pathlib import Path

from rules.checks.registry import all_rules
from rules.hosts.places import top_folders
from rules.hosts.registry import all_hosts, host_named

ROOT = Path(__file__).parents[2]
LAYERS = [
    *("model", "formats", "config", "hosts", "analysis", "evals", "scoring", "checks", "engine"),
    *("report", "review", "opinion"),
]
# The eval drivers run the hosts and read their transcripts, and the demo is an example.
MAY_NAME_HOSTS = (
    "rules/hosts/",
    "rules/evals/traces/",
    "bot/evals/",
    "bot/cli/evals/",
    "bot/demo/",
)
HOST_PACKAGES = {type(host).__module__.rpartition(".")[0] for host in all_hosts().values()}


def modules(*folders):
    paths = (path for folder in folders for path in sorted((ROOT / folder).rglob("*.py")))
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text()) for path in paths}


def imported(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_go_one_way():
    upward = [
        (path, name)
        for path, tree in modules("rules").items()
        for name in imported(tree)
        if name.startswith("rules.")
        and LAYERS.index(name.split(".")[1]) > LAYERS.index(path.split("/")[1].removesuffix(".py"))
    ]
    assert upward == []


def texts(node):
    """The strings that code works with: not docstrings, and not a rule's prose and examples."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_declaration = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "rule"
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not is_docstring and not is_declaration:
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def is_example(statement, tree):
    """A constant or a function that nothing but declarations and other examples use."""
    names = [getattr(t, "id", None) for t in getattr(statement, "targets", ())]
    name = names[0] if len(names) == 1 else getattr(statement, "name", None)
    if not name or getattr(statement, "decorator_list", None):
        return False

    def uses(node):
        return any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(node))

    users = [other for other in tree.body if other is not statement and uses(other)]
    return bool(users) and all(
        is_example(user, tree)
        or (getattr(user, "decorator_list", 0) and not any(map(uses, user.body)))
        for user in users
    )


def hosts_words():
    tools = host_named("claude-code").facts["tools"]
    names = {*tools["resolve"], *tools["withheld"], *tools["conditional"]}
    # Others, such as `Read` and `Write`, are plain words too.
    telling = [name for name in names if re.search("[a-z][A-Z]", name)] + ["Bash", "Glob", "Grep"]
    folders = [re.escape(folder) for folder in top_folders() - {".github"}]
    words = [*map(re.escape, all_hosts()), *telling]
    return re.compile(rf"\b(?:{'|'.join(words)})\b|(?<!\w)(?:{'|'.join(folders)})\b")


def test_no_host_id_folder_or_tool_is_named_outside_the_hosts():
    words, found = hosts_words(), []
    for path, tree in modules("rules", "bot").items():
        if path.startswith(MAY_NAME_HOSTS) or path.endswith("/examples.py"):
            continue
        found += [(path, n) for n in imported(tree) if ".".join(n.split(".")[:3]) in HOST_PACKAGES]
        code = [
            s for s in tree.body if not (path.startswith("rules/checks/") and is_example(s, tree))
        ]
        found += [(path, text) for s in code for text in texts(s) if words.search(text)]
    # Reports have always written the managed scope's paths so.
    assert found == [("rules/model/sources.py", "/etc/claude-code/")]


def test_the_engine_names_no_rule():
    engine = modules("rules/engine") | {"review": ast.parse((ROOT / "rules/review.py").read_text())}
    assert [text for tree in engine.values() for text in texts(tree) if text in all_rules()] == []


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path, tree in modules("rules", "bot").items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path)
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
