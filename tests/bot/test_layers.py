"""Imports in `bot/` go one way. Late imports and those for type checking count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[2]
# From the bottom up. A package or a loose module imports only from the layers below its own.
LAYERS = [
    {"atomic", "daemons", "errors", "language_model", "manifest"},
    {"registration", "render", "sandbox"},
    {"settings"},
    {"github", "jobs", "logs"},
    {"readers"},
    {"evals", "review"},
    {"commands"},
    {"opinion", "setup"},
    {"server"},
    {"demo"},
    {"cli"},
    {"__main__"},
]
LAYER_OF = {name: height for height, layer in enumerate(LAYERS) for name in layer}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "bot").rglob("*.py")
    if path != ROOT / "bot/__init__.py"
}


def imported_by(path):
    found = set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                found.add(submodule if submodule in MODULES else node.module)
    return found & MODULES.keys()


IMPORTS = {module: imported_by(path) for module, path in MODULES.items()}


def package_of(module):
    return module.split(".")[1]


def test_every_package_has_a_layer():
    assert set(map(package_of, MODULES)) == LAYER_OF.keys()


def test_no_import_goes_up_or_sideways():
    wrong = [
        f"{module} imports {imported}"
        for module, found in IMPORTS.items()
        for imported in found
        if package_of(imported) != package_of(module)
        and LAYER_OF[package_of(imported)] >= LAYER_OF[package_of(module)]
    ]
    assert not wrong


def test_no_modules_import_each_other_in_a_circle():
    in_order = list(TopologicalSorter(IMPORTS).static_order())  # a circle raises, and is named
    assert sorted(in_order) == sorted(MODULES)
