from collections.abc import Iterator

from rules.analysis.conventions.globs import fixed_folder, matches_any, split_globs
from rules.analysis.conventions.guides import find_guides
from rules.analysis.prompts.paths import may_exist
from rules.model.finding import Hit, Severity, subjects
from rules.model.rule import Context, rule
from rules.model.words import code, series


def _example(glob: str) -> dict[str, str]:
    guide = f'---\napplyTo: "{glob}"\n---\nValidate each request.\n'
    return {".github/instructions/api.instructions.md": guide, "server/api.py": ""}


@rule(
    "convention-unmatched-glob",
    Severity.NOTICE,
    what="The `applyTo` pattern of a Copilot instructions file matches no file.",
    why="Copilot adds the instructions only when it works on a matching file. Beside a pattern "
    "that does match, another is reported only if it names a folder that does not exist.",
    bad=_example("api/**/*.py"),
    good=_example("server/**/*.py"),
)
def check(context: Context) -> Iterator[Hit]:
    project = context.fleet.sources.project
    for guide in context.fleet.derive(find_guides).values():
        globs = split_globs(guide.document.get("applyTo"))
        if not globs or not guide.path.endswith(".instructions.md"):
            continue
        base = f"{guide.folder}/".lstrip("/")
        stale = [glob for glob in globs if not may_exist(project, base + fixed_folder(glob))]
        if any(matches_any(glob, project.entries) for glob in globs):
            dead = [glob for glob in stale if not matches_any(glob, project.entries)]
            result = "that part of `applyTo` does nothing"
        else:
            dead, result = globs, "Copilot does not apply these instructions"
        if dead:
            message = f"No file matches {series([*map(code, dead)], 'or')}, so {result}. "
            message += "Correct the pattern or remove it."
            yield Hit(guide.path, *guide.document.span("applyTo"), message, subjects(dead))
