"""Review real commits as pull requests. Run as `python -m tests.bench.history`.

A list is JSON Lines with `repository` (owner/name) and `commit`. A line that also has `files`,
the faulty paths, is a fix: it is reviewed reverted, and should draw a finding on one of them.
"""

import argparse
import shlex
import sys
from pathlib import Path

from tests.bench.history import reading
from tests.bench.history.clones import ReplayError, draw
from tests.bench.history.runs import Replay, read_commits, read_results, write_commits


def run(args):
    """Review each commit of a list. A second start with the same folder resumes the run."""
    if args.configs and not args.configs.is_dir():
        raise ReplayError(f"{args.configs} is not a folder")
    replay = Replay(
        folder=args.folder,
        clones=args.clones,
        work=args.work or args.folder / "work",
        command=shlex.split(args.reaudit),
        revert=args.revert,
        configs=args.configs,
    )
    results = replay.run(read_commits(args.list))
    summary = "\n".join(reading.summary(results))
    (args.folder / "summary.txt").write_text(f"{summary}\n")
    print(summary)
    return 1 if any("error" in result for result in results) else 0


def sample(args):
    """Draw ordinary commits into one list, or into several that share none."""
    excluded = {entry["commit"] for path in args.exclude for entry in read_commits(path)}
    drawn = draw(
        args.clones,
        args.repositories,
        count=args.count,
        lists=len(args.out),
        seed=args.seed,
        excluded=excluded,
    )
    for path, commits in zip(args.out, drawn, strict=True):
        write_commits(path, commits)
    return 0


def messages(args):
    """Print a run's findings, to be read."""
    results = read_results(args.folder)
    for line in reading.messages(results, rules=args.rule, severities=args.severity):
        print(line)
    return 0


def misses(args):
    """Print the fixes that a run did not report, and the commits that it could not review."""
    for line in reading.misses(read_results(args.folder)):
        print(line)
    return 0


def compare(args):
    """Exit with 1 unless two runs gave the same JSON for every commit."""
    lines = list(reading.differences(args.first, args.second))
    print(*lines, f"Commits that differ: {len(lines)}", sep="\n")
    return 1 if lines else 0


def build_parser():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.history", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(action):
        added = commands.add_parser(
            action.__name__, help=action.__doc__, description=action.__doc__
        )
        added.set_defaults(action=action)
        return added.add_argument

    clones_help = "a folder of clones, each named owner+name"
    option = command(run)
    option("list", type=Path)
    option("folder", type=Path, help="where the results go")
    option("--clones", type=Path, required=True, help=clones_help)
    option("--reaudit", default=shlex.join([sys.executable, "-m", "bot"]), help="the command")
    option("--revert", action="store_true", help="revert every commit, not only the fixes")
    option("--configs", type=Path, help="a folder of configs to add, each named owner+name.yml")
    option("--work", type=Path, help="work trees to reuse, one run at a time (FOLDER/work)")

    option = command(sample)
    option("repositories", nargs="+", metavar="owner/name")
    option("--clones", type=Path, required=True, help=clones_help)
    option("--out", type=Path, action="append", required=True, help="a list to write; repeatable")
    option("--count", type=int, default=200, help="commits in each list")
    option("--seed", type=int, default=1)
    option("--exclude", type=Path, action="append", default=[], help="a list; repeatable")

    option = command(messages)
    option("folder", type=Path)
    option("--rule", action="append", help="repeatable")
    option("--severity", action="append", choices=reading.SEVERITIES, help="repeatable")

    option = command(misses)
    option("folder", type=Path)

    option = command(compare)
    option("first", type=Path)
    option("second", type=Path)
    return parser


def main(argv=None):
    args = build_parser().parse_args(argv)
    try:
        return args.action(args)
    except (ReplayError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
