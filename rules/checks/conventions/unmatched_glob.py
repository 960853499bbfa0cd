from collections.abc import Iterator

from rules.analysis.conventions.globs import fixed_folder, matches_any
from rules.analysis.conventions.guides import find_guides
from rules.analysis.prompts.paths import may_exist
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Reach, rule
from rules.model.view import View
from rules.model.words import code, series


def _example(glob: str) -> dict[str, str]:
    guide = f'---\napplyTo: "{glob}"\n---\nValidate each request.\n'
    return {".github/instructions/api.instructions.md": guide, "server/api.py": ""}


@rule(
    "convention-unmatched-glob",
    Severity.NOTICE,
    reach=Reach.TREE,
    what="The `applyTo` pattern of a Copilot instructions file matches no file.",
    why="Copilot adds the instructions only when it works on a matching file. Beside a pattern "
    "that does match, another is reported only if it names a folder that does not exist.",
    bad=_example("api/**/*.py"),
    good=_example("server/**/*.py"),
)
def check(view: View) -> Iterator[Hit]:
    project = view.fleet.sources.project
    for guide in view.fact(find_guides).values():
        globs = guide.globs
        if not globs or guide.scoping is None:
            continue
        host, key = guide.scoping
        base = f"{guide.folder}/".lstrip("/")
        stale = [glob for glob in globs if not may_exist(project, base + fixed_folder(glob))]
        if any(matches_any(glob, project.entries) for glob in globs):
            dead = [glob for glob in stale if not matches_any(glob, project.entries)]
            result = f"that part of `{key}` does nothing"
        else:
            dead, result = globs, f"{host.short_title} does not apply these instructions"
        if dead:
            message = f"No file matches {series([*map(code, dead)], 'or')}, so {result}. "
            message += "Correct the pattern or remove it."
            yield Hit(guide.path, *guide.document.span(key), message, subjects(dead))
