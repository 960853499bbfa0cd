"""`reaudit check --second-opinion`. Whatever goes wrong here, the check's status stands."""

import asyncio
import os
import secrets
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from bot.errors import CannotRun
from bot.opinion.asking import Adviser
from bot.opinion.consult import SecondOpinion, consult
from bot.opinion.ledger import FileLedger
from bot.opinion.settings import KEY, OpinionSettings, read_opinion_settings
from bot.opinion.show import opinion_json, opinion_markdown, opinion_text
from bot.readers.local import LocalProject
from bot.render.json import render_json
from bot.render.text import Terminal
from rules.model.words import code
from rules.opinion.briefs import find_briefs
from rules.opinion.model import PassageKind, Proposal
from rules.opinion.proposals import prove_passages
from rules.report.model import Report
from rules.review import Request


def local_opinion(project: LocalProject, request: Request, report: Report) -> SecondOpinion:
    """The opinion on the report's focus, or else on its change, or else on everything."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
    path = cache / "reaudit/opinions.sqlite"
    named = tuple(focus.path for focus in report.focus)
    try:
        if (settings := read_opinion_settings(os.environ)) is None:
            return SecondOpinion(stopped=f"`{KEY}` is not set.")
        with closing(FileLedger(path)) as ledger:
            return asyncio.run(_consult(project, request, named, settings, ledger))
    except CannotRun as error:
        return SecondOpinion(stopped=str(error))
    except (OSError, sqlite3.Error) as error:
        return SecondOpinion(stopped=f"The cache {code(path, 300)} cannot be used: {code(error)}.")


def opinion_output(opinion: SecondOpinion, report: Report, format: str, terminal: Terminal) -> str:
    """What is printed after the report, or for JSON in its place."""
    if format == "json":
        return render_json(report, second_opinion=opinion_json(opinion))
    if format == "markdown":
        return "\n" + opinion_markdown(opinion)
    if format == "text":
        return "\n" + opinion_text(opinion, terminal)
    return ""


async def _consult(
    project: LocalProject,
    request: Request,
    named: tuple[str, ...],
    settings: OpinionSettings,
    ledger: FileLedger,
) -> SecondOpinion:
    async def prove(path: str, passages: dict[PassageKind, str]) -> tuple[list[Proposal], int]:
        return project.compute(partial(prove_passages, path=path, passages=passages), request)

    # On GitHub's runners this names the pull request, whose runs then share one account.
    ref = os.environ.get("GITHUB_REF", "")
    is_pull = ref.startswith("refs/pull/")
    adviser = Adviser(
        settings,
        ledger,
        owner="local",
        pull=ref if is_pull else secrets.token_hex(8),
        period="on this pull request" if is_pull else "in this run",
    )
    briefs = project.compute(partial(find_briefs, named=named), request)
    return await consult(adviser, briefs, prove, is_asked_for=bool(named))
