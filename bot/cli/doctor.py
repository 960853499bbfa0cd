"""`reaudit doctor`: check the App's registration and settings, and say what to mend."""

import argparse
import asyncio
import os
import re
from pathlib import Path

from bot import logs
from bot.demo.samples import sample_files
from bot.errors import CannotRun
from bot.settings import Settings
from bot.setup.diagnosis import Diagnosis
from rules.model.words import code, count, visible

EPILOG = """\
Run it with the settings of `reaudit serve`, as the same user. Without --write, it changes nothing.

examples:
  reaudit doctor                        the key, permissions, webhook and database
  reaudit doctor acme/shop#12           also review that pull request, and print what it would post
  reaudit doctor --sample .             add the sample to a checkout, for a scratch pull request
  reaudit doctor acme/shop#13 --write   on that pull request, try each kind of write

Exit status: 0 nothing to mend, 1 something to mend, 2 could not check."""
# `OWNER/REPO#N`, or the pull request's address as a browser shows it.
PULL = re.compile(
    r"(?:https?://[^/]+/)?(?P<repository>\w[\w-]*/(?!\.\.?(?![\w.-]))[\w.-]+)"
    r"(?:#(?P<short>[1-9]\d{0,9})|/pull/(?P<long>[1-9]\d{0,9})(?:[/?#].*)?|/?)",
    re.ASCII,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = EPILOG
    add = parser.add_argument
    add("pull", nargs="?", metavar="OWNER/REPO#N", help="an open pull request, or its address")
    add("--write", action="store_true", help="post on it, if it adds the sample and no more")
    add("--sample", metavar="DIR", help="only write the sample into the checkout DIR")


def run(args: argparse.Namespace) -> int:
    if args.sample is not None:
        if args.pull or args.write:
            raise CannotRun("--sample only writes a file, so it takes no other argument")
        return _lay_out_sample(Path(args.sample).expanduser())
    if args.write and not args.pull:
        raise CannotRun("--write needs a scratch pull request: reaudit doctor OWNER/REPO#N --write")
    pull = PULL.fullmatch(args.pull or "")
    if args.pull is not None and not pull:
        raise CannotRun(f"{code(args.pull)} is not a pull request. Give it as OWNER/REPO#N.")
    settings = Settings.from_env(os.environ)
    logs.hide_settings(os.environ)
    logs.hide(settings.credentials.webhook_secret)
    statuses = asyncio.run(_examine(settings, pull, args.write))
    if faults := statuses.count("mend"):
        print(f"\n{count(faults, 'thing')} to mend.")
    if "unknown" in statuses:
        print("\nNot everything could be checked.")
        return 2
    if not faults:
        print("\nNothing to mend.")
    return 1 if faults else 0


def _lay_out_sample(checkout: Path) -> int:
    if not checkout.is_dir():
        raise CannotRun(f"--sample {checkout} is not a folder")
    ((path, content),) = sample_files("scratch").items()
    file = checkout / path
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as opened:
            opened.write(content)
    except OSError as error:
        raise CannotRun(f"{file} cannot be written: {error.strerror}") from None
    print(f"Wrote {visible(str(file))}. Open a pull request that adds it and no more, then run:")
    print("\n  reaudit doctor OWNER/REPO#N --write")
    return 0


async def _examine(settings: Settings, pull: re.Match[str] | None, write: bool) -> list[str]:
    # Late: `--help` and a bad setting need none of it.
    from bot.setup.doctor_github import examine_github
    from bot.setup.doctor_local import examine_local

    diagnoses = [_show(diagnosis) async for diagnosis in examine_github(settings)]
    diagnoses += [_show(diagnosis) for diagnosis in examine_local(settings)]
    has_key = diagnoses[0].status == "ok"
    if pull and has_key:
        diagnoses += await _examine_pull(settings, pull, write)
    return [diagnosis.status for diagnosis in diagnoses]


async def _examine_pull(settings: Settings, pull: re.Match[str], write: bool) -> list[Diagnosis]:
    from bot.setup.doctor_pull import PullAddress, examine_pull
    from bot.setup.doctor_writes import Sample

    logs.start({**os.environ, "REAUDIT_LOG_FORMAT": "text", "REAUDIT_LOG_LEVEL": "warning"})
    number = pull["short"] or pull["long"]
    address = PullAddress(pull["repository"], int(number) if number else None)
    ((path, content),) = sample_files("scratch").items()
    examination = examine_pull(settings, address, Sample(path, content.decode()), write=write)
    return [_show(diagnosis) async for diagnosis in examination]


def _show(diagnosis: Diagnosis) -> Diagnosis:
    head = f"{diagnosis.status:<8} {diagnosis.topic:<14} "
    print(head + visible(logs.redact(diagnosis.text)), flush=True)
    if diagnosis.remedy:
        print(" " * len(head) + visible(diagnosis.remedy), flush=True)
    if diagnosis.quoted:
        for line in logs.redact(diagnosis.quoted).strip().split("\n"):
            print(f"  | {visible(line)}".rstrip(), flush=True)
    return diagnosis
