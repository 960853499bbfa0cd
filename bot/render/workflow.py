"""The findings as GitHub Actions workflow commands, which become annotations."""

from bot.render.summary import count_sentences, headline
from rules.model.finding import Finding, Severity
from rules.model.sources import in_project
from rules.model.words import visible
from rules.report.counts import count_fleet
from rules.report.model import Report

IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
IN_PROPERTY = IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render_workflow(report: Report, prefix: str = "") -> str:
    """One command for each error and warning, and then the verdict.

    `prefix` leads from the repository's root to the audited folder.
    Users' text is printed only inside a command: on any other line the runner would look for one.
    """
    serious = (f for f in report.findings if f.level_in_place is not Severity.NOTICE)
    lines = [_command(finding, report.real(finding.path), prefix) for finding in serious]
    lines += [f"::notice title=reaudit::{_data(note)}" for note in report.notes]
    lines += [f"reaudit: {headline(report)}.", *count_sentences(report, count_fleet(report))]
    return "\n".join(lines) + "\n"


def _data(message: str) -> str:
    return visible(message).translate(IN_DATA)


def _command(finding: Finding, path: str, prefix: str) -> str:
    place = {
        "file": visible(prefix + path),
        "line": finding.line,
        "endLine": finding.end_line,
    }
    properties = (place if in_project(path) else {}) | {"title": finding.rule}
    written = ",".join(f"{key}={str(v).translate(IN_PROPERTY)}" for key, v in properties.items())
    # The log shows the message alone, and a step gets only ten annotations of each level.
    message = f"{prefix}{path}:{finding.line}: {finding.message}"
    return f"::{finding.level_in_place} {written}::{_data(message)}"
