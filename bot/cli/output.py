"""Print a report in the format that was asked for."""

import os
import shutil
import sys

from bot.render.text import Terminal, render_focus_text, render_text
from rules.report.model import Report

FORMATS = ("text", "json", "markdown", "github", "sarif", "html")


def terminal() -> Terminal:
    colour = sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    return Terminal(colour=colour and not os.environ.get("NO_COLOR"), width=max(width, 40))


def render(report: Report, format: str, everything: bool = False, prefix: str = "") -> str:
    """The report as text. `prefix` leads from the repository's root to the audited folder."""
    # Imported late: a run needs one renderer.
    if format == "json":
        from bot.render.json import render_json

        return render_json(report)
    if format == "markdown":
        return markdown(report, everything)
    if format == "github":
        from bot.render.workflow import render_workflow

        return render_workflow(report, prefix)
    if format == "sarif":
        from bot.render.sarif import render_sarif

        return render_sarif(report, prefix)
    if format == "html":
        from bot.render.html.page import render_html

        return render_html(report)
    if report.focus:
        return render_focus_text(report, terminal())
    return render_text(report, terminal(), everything)


def markdown(report: Report, everything: bool, limit: int | None = None) -> str:
    from bot.render.cards import render_focus
    from bot.render.markdown import render_markdown

    if report.focus:
        return render_focus(report, report.focus[0].name, limit=limit)
    return render_markdown(report, limit=limit, everything=everything)


def write_bytes(data: bytes) -> None:
    """Write bytes to standard output as they are, whatever the locale."""
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(data.decode(errors="replace"))
