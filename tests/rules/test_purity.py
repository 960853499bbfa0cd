"""`rules` does no I/O and knows nothing of `bot`."""

import ast
from pathlib import Path

import pytest

RULES = Path(__file__).parents[2] / "rules"
# An allow-list, so that a new import is a decision.
PURE = {
    *(
        "__future__",
        "abc",
        "array",
        "ast",
        "base64",
        "bisect",
        "codecs",
        "collections",
        "contextlib",
        "contextvars",
    ),
    *("copy", "dataclasses", "datetime", "decimal", "difflib", "enum", "fnmatch", "functools"),
    *("hashlib", "heapq", "html", "itertools", "json", "math", "operator", "posixpath", "re"),
    *("shlex", "statistics", "string", "textwrap", "types", "typing", "unicodedata", "zlib"),
    *("urllib.parse", "cachetools", "jsonschema", "markdown_it", "pathspec", "re2", "regex"),
    *(
        "ruamel.yaml",
        "threading",
        "tomli",
        "tree_sitter",
        "tree_sitter_bash",
        "warnings",
        "weakref",
        "rules",
        "bs4.dammit",
    ),
}
# These find the package's own modules and data files.
OWN_PACKAGE = {
    "formats/secrets/vendors.py": {"detect_secrets"},  # for its rules alone
    "model/late.py": {"importlib", "importlib.util"},
    "checks/registry.py": {"importlib", "pkgutil"},
    "hosts/registry.py": {"importlib", "pkgutil"},
    "formats/packaged.py": {"pkgutil"},
    "formats/own_files/schemas.py": {"pathlib"},
    "formats/own_files/text.py": {"logging"},  # only to silence its library
}
BUILT_INS = {"open", "print", "input", "exec", "eval", "__import__"}
CLOCKS = {"now", "utcnow", "today"}


def impurities(source, allowed=frozenset()):
    found = []
    for node in ast.walk(ast.parse(source)):
        modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            modules = ["." * node.level + (node.module or "")]
        found += [
            m for m in modules if not any(f"{m}.".startswith(f"{p}.") for p in PURE | allowed)
        ]
        if isinstance(node, ast.Call):
            if getattr(node.func, "id", "") in BUILT_INS:
                found.append(node.func.id)
            if getattr(node.func, "attr", "") in CLOCKS | {"open"}:
                found.append(node.func.attr)
    return found


def test_rules_are_pure():
    found = {
        name: impurities(path.read_text(), OWN_PACKAGE.get(name, set()))
        for path in RULES.rglob("*.py")
        for name in [path.relative_to(RULES).as_posix()]
    }
    assert "review.py" in found
    assert {name: uses for name, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    "source",
    ["import os", "from bot.cli import main", "import urllib.request", "open('x')", "date.today()"],
)
def test_the_check_notices(source):
    assert impurities(source)
