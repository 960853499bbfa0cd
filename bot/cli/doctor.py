"""`reaudit doctor`: check the App's registration and settings, and say what to mend."""

import argparse
import asyncio
import os

from bot import logs
from bot.settings import Settings
from bot.setup.diagnosis import Diagnosis
from rules.model.words import count, visible

EPILOG = """\
Run it with the settings of `reaudit serve`, as the same user. It changes nothing.

Exit status: 0 nothing to mend, 1 something to mend, 2 could not check."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = EPILOG


def run(args: argparse.Namespace) -> int:
    settings = Settings.from_env(os.environ)
    logs.hide_settings(os.environ)
    logs.hide(settings.credentials.webhook_secret)
    statuses = asyncio.run(_examine(settings))
    if faults := statuses.count("mend"):
        print(f"\n{count(faults, 'thing')} to mend.")
    if "unknown" in statuses:
        print("\nNot everything could be checked.")
        return 2
    if not faults:
        print("\nNothing to mend.")
    return 1 if faults else 0


async def _examine(settings: Settings) -> list[str]:
    # Late: `--help` and a bad setting need none of it.
    from bot.setup.doctor_github import examine_github
    from bot.setup.doctor_local import examine_local

    statuses = [_show(diagnosis) async for diagnosis in examine_github(settings)]
    return statuses + [_show(diagnosis) for diagnosis in examine_local(settings)]


def _show(diagnosis: Diagnosis) -> str:
    head = f"{diagnosis.status:<8} {diagnosis.topic:<14} "
    print(head + visible(logs.redact(diagnosis.text)), flush=True)
    if diagnosis.remedy:
        print(" " * len(head) + visible(diagnosis.remedy), flush=True)
    return diagnosis.status
