"""Clones of public repositories: the commits worth sampling, and a work tree to review them in.

A clone is only read. Nothing that it holds is run, its hooks and filters included.
"""

import os
import random
import re
import subprocess
from itertools import zip_longest

CONFIG_PATH = ".github/reaudit.yml"
GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    # A fixed author and date give the same commit ids in every run.
    **{
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        for part, value in (
            ("NAME", "replay"),
            ("EMAIL", "replay@example.com"),
            ("DATE", "2020-01-01T00:00:00Z"),
        )
    },
}
# Written apart from the product's own idea of relevance, so that a sample can show its gaps.
AGENT_PATH = re.compile(
    r"""(?!docs/|.*/README\.md$)(.*/)?(
        SKILL\.md
        | [^/]+\.(agent|chatmode)\.md
        | (agents|categories|commands|hooks|skills)/.+\.(md|toml|json|ya?ml|sh|py|cmd)
        | (plugin|marketplace|hooks|\.mcp|gemini-extension|opencode)\.json
        | \.(claude|codex|gemini)/(settings[^/]*\.json|config\.toml)
    )""",
    re.VERBOSE,
)


class ReplayError(Exception):
    """A commit could not be reviewed, or a run could not start."""


def environment():
    """This process's environment, without what would point git at another repository."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return {**kept, **GIT_SETTINGS}


def git(folder, *args, index=None):
    env = environment()
    if index:
        env["GIT_INDEX_FILE"] = str(index.resolve())
    command = ["git", "-C", folder, *args]
    done = subprocess.run(
        command, env=env, capture_output=True, encoding="utf-8", errors="surrogateescape"
    )
    if done.returncode:
        raise ReplayError(f"git {args[0]} failed in {folder}: {done.stderr.strip()}")
    return done.stdout.strip()


def folder_name(repository):
    return repository.replace("/", "+")


def find_clone(clones, repository):
    """The git directory of `owner/name`: `owner+name` in `clones`, or a `.git` or `repo` in it."""
    folder = clones / folder_name(repository)
    for candidate in (folder / ".git", folder / "repo", folder):
        if (candidate / "objects").is_dir() and (candidate / "HEAD").is_file():
            return candidate.resolve()
    raise ReplayError(f"no clone of {repository} at {folder}")


def ordinary_commits(clone):
    """Commits with one parent that touch a definition, a hook, a manifest or a host's settings."""
    options = ["--min-parents=1", "--max-parents=1", "--no-renames", "--name-only"]
    log = git(clone, "-c", "core.quotePath=false", "log", *options, "--format=%x00%H", "HEAD")
    commits = []
    for record in log.split("\0")[1:]:
        commit, *paths = record.splitlines()
        if any(AGENT_PATH.fullmatch(path) for path in paths):
            commits.append(commit)
    return commits


def draw(clones, repositories, *, count, lists, seed, excluded):
    """Disjoint lists of `count` commits, spread as evenly over the repositories as they allow."""
    shuffled = []
    for repository in sorted(set(repositories)):
        commits = ordinary_commits(find_clone(clones, repository))
        random.Random(f"{seed} {repository}").shuffle(commits)
        shuffled.append([(repository, commit) for commit in commits if commit not in excluded])
    in_turn = [pick for turn in zip_longest(*shuffled) for pick in turn if pick]
    wanted = count * lists
    if len(in_turn) < wanted:
        raise ReplayError(f"{wanted} commits are wanted, but the histories hold {len(in_turn)}")
    drawn = [{"repository": name, "commit": commit} for name, commit in sorted(in_turn[:wanted])]
    return [drawn[start::lists] for start in range(lists)]


class ScratchTree:
    """A work tree that borrows a clone's objects, and moves from one commit to the next."""

    def __init__(self, path, clone):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        git(path, "init", "-q", "--template=")
        (path / ".git/objects/info/alternates").write_text(f"{clone / 'objects'}\n")
        (path / ".git/info").mkdir(exist_ok=True)
        # The files must hold the committed bytes, as they do for the App.
        (path / ".git/info/attributes").write_text(
            "* -text -eol -filter -ident -working-tree-encoding\n"
        )

    def open_pull_request(self, commit, *, reverted, config=None):
        """The id of the base, with the head checked out. `config` is added to both sides."""
        before, after = f"{commit}^", commit
        if reverted:
            before, after = after, before
        base = git(self.path, "commit-tree", "-m", "Base", self._tree(before, config))
        head = git(self.path, "commit-tree", "-m", "Head", "-p", base, self._tree(after, config))
        git(self.path, "checkout", "-q", "--force", "--detach", head)
        git(self.path, "clean", "-q", "-ffdx")
        return base

    def _tree(self, commit, config):
        """The commit's tree, with the config added, and the files that the clone lacks emptied."""
        tree = f"{commit}^{{tree}}"
        edits = self._stand_ins(tree)
        if config:
            blob = git(self.path, "hash-object", "-w", config.resolve())
            edits.append(f"100644,{blob},{CONFIG_PATH}")
        if not edits:
            return tree
        # Editing the work tree's own index would make the next checkout write every file again.
        index = self.path / ".git/edit-index"
        git(self.path, "read-tree", tree, index=index)
        options = [word for edit in edits for word in ("--cacheinfo", edit)]
        git(self.path, "update-index", "--add", *options, index=index)
        return git(self.path, "write-tree", index=index)

    def _stand_ins(self, tree):
        """An empty file's index entry for each one that a clone with a size limit left out."""
        objects = git(self.path, "rev-list", "--objects", "--quiet", "--missing=print", tree)
        absent = {line.removeprefix("?") for line in objects.splitlines()}
        if not absent:
            return []
        empty = git(self.path, "hash-object", "-w", os.devnull)
        entries = []
        for row in git(self.path, "ls-tree", "-r", "-z", tree).rstrip("\0").split("\0"):
            details, path = row.split("\t", 1)
            mode, _, blob = details.split()
            if blob in absent:
                entries.append(f"{mode},{empty},{path}")
        return entries
