"""`reaudit check`: the App's audit, on a folder."""

import argparse
import gc
import os
import sys
from dataclasses import replace
from pathlib import Path

from bot.cli.output import FORMATS, markdown, render, terminal, write_bytes
from bot.errors import CannotRun
from bot.readers.git import Git
from bot.readers.local import LocalProject
from bot.render.scorecard import not_found
from rules.hosts.places import top_folders
from rules.hosts.registry import all_hosts
from rules.model.words import count, visible
from rules.report.model import Included, Report
from rules.review import Request

FINDINGS_ONLY = ("github", "sarif")
WHOLE_FLEET = ("json", "html")  # these hold every definition, even with --base
MAX_SUMMARY_BYTES = 1_000_000  # GitHub drops a step's summary above 1 MiB
MAX_OPINION_BYTES = 45_000  # what is left of that


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Paths start at the audited folder. In the github and sarif formats they start at the "
        "repository's root, and links are followed. SARIF is version 2.1.0, and leaves out "
        "suppressed findings and those outside the project. Text honours NO_COLOR and FORCE_COLOR, "
        "and --summary is cut to 1,000,000 bytes. Files outside a sparse checkout are read from "
        "git, and a partial clone fetches those that it needs."
    )
    add = parser.add_argument
    add("path", nargs="?", default=".", metavar="PATH", help="the project folder (default: .)")
    add("--base", metavar="REF", help="report only what changed since the merge base with REF")
    add(
        "--host",
        action="append",
        choices=list(all_hosts()),
        default=[],
        help="judge for this host; repeatable (default: the hosts whose folders the project uses)",
    )
    add("--cwd", metavar="DIR", help="load only what a host started in PATH/DIR would see")
    user = parser.add_mutually_exclusive_group()
    user.add_argument("--user-dir", metavar="HOME", help="the user's home folder (default: yours)")
    user.add_argument("--no-user", action="store_true", help="leave the user's definitions out")
    add("--managed-dir", metavar="DIR", help="an organisation's folder, laid out like a home")
    add("--fix", action="store_true", help="apply the proven fixes, then report what is left")
    add(
        "--diff",
        action="store_true",
        help="print the fixes as a patch and write nothing, even with --fix",
    )
    add("--format", choices=FORMATS, default="text", help="default: text")
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument("--all", action="store_true", help="show every finding and every card")
    detail.add_argument("--card", metavar="NAME", help="show one definition, by name or path")
    add(
        "--include",
        action="append",
        default=[],
        metavar="FILE",
        help="add another tool's findings: SARIF, or `ctxharness doctor` JSON; repeatable",
    )
    add(
        "--second-opinion",
        action="store_true",
        help="also ask the language model that $REAUDIT_OPINION_* name, which decides nothing",
    )
    add("--summary", metavar="FILE", help="also append the Markdown report to FILE")


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(1_000_000)  # unlike a server, a check ends before its garbage matters
    _refuse_conflicts(args)
    root = _project_folder(args.path)
    # Read first: a bad file must stop the run before --fix writes anything.
    included = _read_included(args.include)
    project = LocalProject(root)
    request = project.request(
        base=args.base,
        home=_home(args),
        managed=_scope_folder(args.managed_dir, "--managed-dir") if args.managed_dir else None,
        hosts=list(dict.fromkeys(args.host)),
        cwd=None if args.cwd is None else _start_folder(root, args.cwd),
    )
    request = replace(
        request,
        focus=args.card,
        whole=args.all or args.format in WHOLE_FLEET or bool(args.include),
        scored=bool(args.summary) or not (args.diff or args.format == "sarif"),
    )
    if args.diff:
        _print_patch(project, request)
        return int(not project.report(request).passed)
    report = _fix(project, request) if args.fix else project.report(request)
    if args.card is not None and not report.focus:
        raise CannotRun(not_found(report, args.card))
    if not report.totals.paths:
        _point_upwards(root)
    if args.include:
        from bot.readers.included import with_included

        report = with_included(report, included, root, _home(args))
    prefix = _place_in_repository(root) if args.format in FINDINGS_ONLY else ""
    output = render(report, args.format, args.all, prefix)
    if not (args.second_opinion and args.format == "json"):  # which is one document, and waits
        _print(output, args.format)
    if args.summary:
        _append(args.summary, markdown(report, args.all, MAX_SUMMARY_BYTES))
    if args.second_opinion:
        _add_opinion(project, request, report, args)
    return int(not report.passed)


def _print(output: str, format: str) -> None:
    if format == "text":
        sys.stdout.write(output)
    else:
        write_bytes(output.encode(errors="backslashreplace"))


def _add_opinion(
    project: LocalProject, request: Request, report: Report, args: argparse.Namespace
) -> None:
    from bot.opinion.local import local_opinion, opinion_output
    from bot.opinion.show import opinion_markdown

    sys.stdout.flush()  # the verdict does not wait for the model
    opinion = local_opinion(project, request, report)
    _print(opinion_output(opinion, report, args.format, terminal()), args.format)
    if args.summary:
        _append(args.summary, "\n" + opinion_markdown(opinion, MAX_OPINION_BYTES))


def _refuse_conflicts(args: argparse.Namespace) -> None:
    if args.card is not None and args.format not in ("text", "markdown", "json"):
        raise CannotRun(f"--card has no {args.format} form. Use text, markdown or json.")
    if args.card is not None and args.fix:
        raise CannotRun("--fix edits the whole project, so it cannot take --card")
    if args.include and args.format in FINDINGS_ONLY:
        raise CannotRun(f"--include adds to a report, and --format {args.format} is only findings")
    if args.second_opinion and args.format in ("sarif", "html"):
        raise CannotRun(f"--second-opinion has no {args.format} form. Use text, markdown or json.")
    if args.second_opinion and args.format == "github" and not args.summary:
        raise CannotRun("--format github is only findings, so --second-opinion needs --summary")
    if args.second_opinion and args.fix:
        raise CannotRun("--fix applies no model's wording, so it cannot take --second-opinion")
    reporting = {"--format": args.format != "text", "--all": args.all, "--card": args.card}
    reporting |= {"--include": args.include, "--summary": args.summary}
    reporting |= {"--second-opinion": args.second_opinion}
    if args.diff and (flag := next((f for f, given in reporting.items() if given), None)):
        raise CannotRun(f"--diff prints a patch and no report, so it cannot take {flag}")


def _read_included(names: list[str]) -> list[Included]:
    if not names:
        return []
    from bot.readers.included import read_included

    return [item for name in names for item in read_included(name)]


def _place_in_repository(root: Path) -> str:
    """GitHub wants paths from the repository's root."""
    try:
        return os.fsdecode(Git(root).run("rev-parse", "--show-prefix").removesuffix(b"\n"))
    except CannotRun:
        return ""


def _append(name: str, text: str) -> None:
    try:
        with Path(name).expanduser().open("ab") as file:
            file.write(text.encode())
    except OSError as error:
        raise CannotRun(f"--summary {name} cannot be written: {error.strerror}") from None


def _print_patch(project: LocalProject, request: Request) -> None:
    from bot.cli.fixing import settle
    from bot.render.diff import file_diff
    from rules.analysis.screening.secrets import secrets_of
    from rules.model.fix import encode

    edits, _ = settle(project, request)
    patch = ""
    for edit in edits:
        diff = file_diff(edit.path, edit.before, edit.after)
        if secrets_of(edit.path, edit.before).are_in(diff.replace("\0", "")):  # NULs of UTF-16
            where = visible(edit.path)
            print(f"Left out {where}: its patch would show a secret. Use --fix.", file=sys.stderr)
        else:
            patch += diff
    if sys.stdout.isatty():  # a file's escape codes must not reach a terminal
        patch = "\n".join(map(visible, patch.split("\n")))
    write_bytes(encode(patch))
    print(f"Would fix {count(len(edits), 'file')}.", file=sys.stderr)


def _fix(project: LocalProject, request: Request) -> Report:
    from bot.cli.fixing import settle, write

    edits, report = settle(project, request)
    for edit in edits:
        write(project.root, edit)
        print(f"Fixed {visible(edit.path)}", file=sys.stderr)
    return report


def _folder(name: str, what: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_dir():
        raise CannotRun(f"{what} {name} {'is not a folder' if path.exists() else 'does not exist'}")
    return path.resolve()


def _scope_folder(name: str, flag: str) -> Path:
    path = _folder(name, flag)
    if Path(name).name in top_folders():
        raise CannotRun(f"{flag} takes the folder that holds {name}: {Path(name).parent}")
    return path


def _point_upwards(root: Path) -> None:
    """In a subfolder of a project, an empty audit is no clean bill."""
    for place in root.parents[: _place_in_repository(root).count("/")]:
        if any(place.glob(".*/agents")) or any(place.glob(".*/skills")):
            where = visible(str(place))
            print(f"Folders above PATH are not read. Try: reaudit check {where}", file=sys.stderr)
            return


def _project_folder(name: str) -> Path:
    """Refuse a place from which the audit would find nothing and call that a pass."""
    path = Path(name).expanduser().resolve()
    for place in (path, *path.parents[:3]):
        inside = path.relative_to(place).parts[:1]
        hosted = place.name in top_folders() and inside in ((), ("agents",), ("skills",))
        if hosted and path.exists() and not (path / "SKILL.md").exists():
            raise CannotRun(
                f"{name} is part of a host's folder, and a verdict depends on its neighbours. "
                f"Give the project folder: reaudit check {place.parent}"
            )
    return _folder(name, "PATH")


def _home(args: argparse.Namespace) -> Path | None:
    if args.user_dir:
        return _scope_folder(args.user_dir, "--user-dir")
    return None if args.no_user else Path.home()


def _start_folder(root: Path, name: str) -> str:
    path = _folder(str(root / name), "--cwd")
    if not path.is_relative_to(root):
        raise CannotRun(f"--cwd {name} is outside {root}")
    return "/".join(path.relative_to(root).parts)
