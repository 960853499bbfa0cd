"""`reaudit eval init`: a starter suite and a design page, never over an existing file."""

import argparse
import os
import shlex
from pathlib import Path

from bot.errors import CannotRun
from bot.evals.loading import find_root
from bot.evals.starter import HOSTS, starter
from rules.evals.suites.paths import is_suite
from rules.evals.suites.suite import DESIGN_SUFFIX, beside
from rules.model.words import visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="an agent's file, or a skill's SKILL.md or folder")
    add("--host", choices=HOSTS, help="the host that runs it (default: told from its folder)")
    add("--output", metavar="SUITE", help="default: evals/NAME.eval.yml in the repository")


def run(args: argparse.Namespace) -> int:
    target = _target(args.target)
    root = find_root(target.parent)
    try:
        written = starter(target.relative_to(root).as_posix(), target.read_bytes(), args.host)
    except OSError as error:
        raise CannotRun(f"cannot read {args.target}: {error.strerror}") from None
    suite = Path(args.output) if args.output else root / "evals" / f"{written.name}.eval.yml"
    if not is_suite(suite.name):
        raise CannotRun(f"--output {suite} does not end in .eval.yml")
    design = suite.with_name(beside(suite.name, DESIGN_SUFFIX))
    _create({suite: written.suite, design: written.design})
    print(f"Wrote {_shown(suite)} and {_shown(design)}.")
    print(f"Replace each TODO, then run: reaudit eval lint {shlex.quote(_shown(suite))}")
    return 0


def _target(name: str) -> Path:
    path = Path(name).expanduser()
    path = path / "SKILL.md" if path.is_dir() else path
    if not path.is_file():
        raise CannotRun(f"{path} does not exist. Give an agent's file or a skill's SKILL.md.")
    if path.suffix not in (".md", ".toml"):
        raise CannotRun(f"{path} is not an agent's file or a SKILL.md")
    return path.parent.resolve() / path.name


def _create(files: dict[Path, str]) -> None:
    for path in files:
        if path.exists() or path.is_symlink():
            raise CannotRun(f"{_shown(path)} exists, so nothing was written. Use --output.")
    for path, text in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise CannotRun(f"cannot write {_shown(path)}: {error.strerror}") from None


def _shown(path: Path) -> str:
    return visible(os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path))
