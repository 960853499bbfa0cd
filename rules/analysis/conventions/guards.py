"""Which prohibitions a program could enforce, and whether the repository has one that might."""

import re
from contextlib import suppress

from rules.analysis.conventions.guides import find_guides
from rules.formats.patterns import late
from rules.hosts.places import layouts
from rules.model.snapshot import Snapshot, Unreadable
from rules.model.view import View

# What is forbidden, and the words that a guard against it would contain.
DEEDS = (
    (r"force[- ]push|push (?:--force|-f)\b", ("force", "push")),
    (r"^(?:push|commit) (?:directly )?(?:to|on) (?:the )?(?:main|master)\b", ("push", "to-branch")),
    (r"--no-verify", ("no-verify",)),
    (r"reset --hard", ("reset",)),
    (r"rm -rf", ("rm ", "rm:", '"rm"')),
    (r"^(?:read|open|print|commit)\b.*\.env\b", (".env",)),
    (
        r"^commit\b.*\b(?:secrets|credentials|api keys)",
        ("secret", "gitleaks", "trufflehog", "ggshield", "private-key"),
    ),
)
# A command or a path in code, straight after the verb. A ban for one case only is no deny rule.
NAMED = late(
    r"(?:never|not)\W{1,4}(?:run `([^`]{2,80})`"
    r"(?! (?:\w+ )?(?:against|as|from|in|on|without|unless|when|while|before|after|if)\b)"
    r"|(?:edit|modify|delete|commit)(?: \w+){0,3} `([^` ]{0,80}[./][^` ]{0,80})`)",
    re.IGNORECASE,
)
# Besides the hosts' own hooks and deny rules.
GUARDS = (r"\.husky/[\w-]+", r"\.githooks/.*", r"\.pre-commit-config\.yaml", r"\.?lefthook\.ya?ml")
MAX_FILES, MAX_BYTES = 60, 200_000
# In a workflow these words are everyday syntax, and guard nothing.
WORKFLOW_WORDS = late(r"secrets\b|push|force|rm |reset")


def guard_words(text: str, deed: str) -> tuple[str, ...]:
    """The words that a guard against this deed would contain.

    There are none if it takes judgement to tell whether the rule was kept.
    """
    plain = text.lower().replace("`", "")
    for pattern, words in DEEDS:
        if re.search(pattern, deed if pattern.startswith("^") else plain):
            return words
    match = NAMED.search(text)
    if match is None:
        return ()
    command, path = match.groups()
    if command:
        return (" ".join(command.lower().split()[:2]),)
    return (max(re.split(r"[*/]", path.lower()), key=len),)


def guard_paths(project: Snapshot) -> list[str]:
    """The paths of the files that can hold a guard. Ask through `Snapshot.from_names`."""
    names = [*GUARDS, "CODEOWNERS", *(guard for layout in layouts() for guard in layout.guards)]
    pattern = re.compile(rf"(?:^|/)(?:{'|'.join(names)})$|^\.github/workflows/[^/]+$")
    return sorted(filter(pattern.search, project.entries))


def guard_text(view: View) -> str | None:
    """All that the project's hooks, deny rules and checks say. Ask through `View.fact`.

    It is None if there are too many files, or if a hook may decide in a script that is not read.
    """
    project, texts = view.fleet.sources.project, []
    paths = list(project.from_names(guard_paths))
    folders = {"", *(guide.folder for guide in view.fact(find_guides).values())}
    ignore_files = (f"{folder}/.gitignore".lstrip("/") for folder in sorted(folders))
    paths += filter(project.exists, ignore_files)
    if len(paths) > MAX_FILES:
        return None
    for path in paths:
        with suppress(Unreadable):
            if project.entry(path).size <= MAX_BYTES:
                text = project.read(path).decode(errors="replace").lower()
                is_workflow = path.startswith(".github/workflows/")
                texts.append(WORKFLOW_WORDS.sub("", text) if is_workflow else text)
    text = "\n".join(texts)
    # A hook that runs before each tool call may hand the decision to any script.
    return None if "pretooluse" in text and not any("hooks/" in path for path in paths) else text
