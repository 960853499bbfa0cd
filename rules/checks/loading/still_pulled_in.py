"""A further check of `support-file-broken`: a script whose helper the change takes away."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from rules.analysis.parts.git_ignored import ignoring_file
from rules.analysis.parts.inventory import configured_parts
from rules.analysis.parts.scripts import scripts_of
from rules.checks.loading import support_file_broken
from rules.formats.patterns import late
from rules.model.definition import SKILL_FILE
from rules.model.finding import Hit
from rules.model.fix import decode
from rules.model.paths import join, upwards
from rules.model.rule import Reach, part_of
from rules.model.snapshot import Unreadable
from rules.model.view import View
from rules.model.words import code

MOST_SCRIPTS = 50  # as each is fetched
REQUIREMENTS = ("requirements.txt", "pyproject.toml")
# Python's own modules after which people name a helper, until it hides the real one.
SHADOWED = late(
    r"calendar|code|copy|csv|email|html|http|inspect|json|logging|platform|queue|random|secrets"
    r"|select|statistics|string|tokenize|types|xml"
)
# By a helper's ending, how a script beside it pulls it in whatever happens, at the top of the file.
FORMS = {
    ".py": r"^(?:import {stem}\b(?!\.)|from \.?{stem} import )",
    ".sh": r"""^(?:source|\.) "?\$[^\n/]*/{stem}\.sh"?[ \t]*$""",
    ".js": r"""^[^\s/*][^\n]*(?:require\(|from )["']\./{stem}(?:\.js)?["']""",
    ".mjs": r"""^[^\s/*][^\n]*from ["']\./{stem}\.mjs["']""",
}


@part_of(support_file_broken.ID, reach=Reach.TREE)
def check(view: View) -> Iterator[Hit]:
    project = view.fleet.sources.project
    removed = (path for path in sorted(view.changed) if path not in project.entries)
    for helper in (path for path in removed if path.endswith(tuple(FORMS))):
        folder, name = posixpath.split(helper)
        stem, ending = posixpath.splitext(name)
        beside = project.folders.get(folder, ())
        if any(each.partition(".")[0] == stem for each in beside):
            continue  # it became a package, or is built from another language
        if ignoring_file(project, helper) or (ending == ".py" and _is_a_library(view, stem)):
            continue
        pattern = re.compile(FORMS[ending].format(stem=re.escape(stem)), re.MULTILINE)
        scripts = (join(folder, each) for each in beside[:MOST_SCRIPTS] if each.endswith(ending))
        for script in (each for each in scripts if _is_used(view, each)):
            with suppress(Unreadable):
                text = decode(project.read(script))
                if (found := pattern.search(text)) and not _is_found_elsewhere(view, text, name):
                    line = text.count("\n", 0, found.start()) + 1
                    message = (
                        f"This script needs {code(helper)}, which this change takes away. Restore "
                        "it, or change this line."
                    )
                    yield Hit(script, line, line, message, f"needs:{name}")


def _is_a_library(view: View, module: str) -> bool:
    """Whether Python has a module of this name, or the change names it as a requirement."""
    for path in (path for path in view.changed if path.endswith(REQUIREMENTS)):
        with suppress(Unreadable):
            if re.search(rf"\b{re.escape(module)}\b", decode(view.fleet.sources.read(path))):
                return True
    return bool(SHADOWED.fullmatch(module))


def _is_found_elsewhere(view: View, text: str, name: str) -> bool:
    """Whether the script may be told where the helper now lies."""
    has_moved = name in view.fleet.sources.project.holders
    return has_moved and ("sys.path" in text or name.endswith(".sh"))


def _is_used(view: View, script: str) -> bool:
    """Whether a skill ships it, or a hook or a server starts it."""
    if view.fleet.config.ignores(script):
        return False
    if any(join(each, SKILL_FILE) in view.fleet.by_path for each in upwards(script)[1:] if each):
        return True
    return any(script in scripts_of(part.launch) for part in view.fact(configured_parts).found)
