"""What the bot says to each command, as Markdown. Pure."""

from collections.abc import Collection, Sequence
from urllib.parse import quote

from bot.github.pulls import Pull
from bot.render import scorecard
from bot.render.escape import code_span, prose
from bot.render.findings import problems
from bot.render.fit import Rank, block, fit
from bot.render.summary import headline, tally
from bot.review.approvals import Warnings
from bot.review.identity import aliases, one_per_file, paths_of
from bot.review.read import Audited
from rules.model.finding import Finding, Severity
from rules.model.sources import in_project
from rules.model.words import count, series
from rules.report.focus import Focus
from rules.report.model import Report
from rules.report.rows import Row

MAX_BYTES = 60_000  # GitHub takes 65,536 characters, the marker among them
HELP = """\
| Command | Does |
|---|---|
| `/reaudit` | Audits this pull request again |
| `/reaudit all` | Shows the whole fleet, old findings included. The verdict stays the same |
| `/reaudit NAME` | Shows one agent's or skill's card, and suggests changes to it |
| `/reaudit audit-only` | Lists the proposed changes, and posts no suggestions |
| `/reaudit keep NAME [reason]` | Accepts its warnings until it is edited. Needs write access |
| `/reaudit keep gains [reason]` | Accepts all that the change lets run. Needs write access |
| `/reaudit stale NAME [reason]` | Flags it, and lists what calls it. Needs write access |
| `/reaudit help` | Shows this list |

NAME can be a path, and for `keep` a plugin.
In one of reaudit's threads, `keep` and `stale` need no NAME."""
OWN = " What it lets run still needs approval from somebody other than the author."
MOVED = (
    "Nothing was recorded, because the latest commit had no reaudit check when you commented, so "
    "you may not have seen it. Look at it, then send the command again."
)


def findings_on(report: Report, row: Row, severity: Severity) -> list[Finding]:
    """The row's findings of this severity, with old ones and those that it shares with others."""
    paths = aliases(report, row)
    found = (finding for finding in report.all_findings if finding.level_in_place is severity)
    return [finding for finding in found if paths & {*paths_of(finding)}]


def kept(report: Report, row: Row) -> str:
    name = code_span(row.name)
    warnings = findings_on(report, row, Severity.WARNING)
    if warnings:
        rules = ", ".join(dict.fromkeys(f"`{finding.rule}`" for finding in warnings))
        text = f"Confirmed {name}: {tally(warnings)} ({rules}) accepted until the file changes."
    else:
        text = f"Confirmed {name}."
    if errors := findings_on(report, row, Severity.ERROR):
        text += f" It still has {tally(errors)}, which `keep` cannot clear."
    return text


def kept_warnings(warnings: Warnings) -> str:
    paths = series([code_span(path, 300) for path in sorted({f.path for f in warnings.findings})])
    return f"Confirmed {tally(warnings.findings)} in {paths}. Anything more needs a new decision."


def flagged(audited: Audited, pull: Pull, row: Row, focus: Focus) -> str:
    calls = prose(scorecard.referred_to(focus))
    return f"Flagged {code_span(row.name)} as stale. {calls}\n\n{_deletion(audited, pull, row)}"


def _deletion(audited: Audited, pull: Pull, row: Row) -> str:
    """A link that deletes the definition, or a sentence on why there can be none."""
    path, entry = code_span(row.path, 300), audited.at_head.get(row.path)
    if not in_project(row.path):
        return f"{path} is in another repository, so delete it there."
    if row.id.role:
        return f"{path} declares it among other settings, so remove its table there."
    if entry is None:
        return f"{path} came to the base branch later. Update this branch to delete it here."
    if entry.path != row.path:
        return f"{path} is reached through a link to {code_span(entry.path, 300)}. Remove the link."
    if pull.head_home is None:
        return f"The fork is gone, so {path} cannot be deleted in this pull request."
    place = quote(f"{pull.head_ref}/{row.path}", errors="replace")
    rest = " The other files in its folder need deleting too." if row.kind == "skill" else ""
    return f"[Delete {path} on this branch]({pull.head_home}/delete/{place}).{rest}"


def whole_fleet(report: Report, url: str) -> str:
    files = one_per_file(row for row in report.rows if not row.is_document)
    definitions = count(len(files), "definition")
    serious = [f for f in report.all_findings if f.severity is not Severity.NOTICE]
    if not serious:
        return f"No problems in {definitions}. [The report]({url}) has their scores."
    new = sum(finding.severity is not Severity.NOTICE for finding in report.findings)
    share = f"{new or 'none'} of them" if new < len(serious) else "all"
    text = f"{tally(serious)} in {definitions}, {share} from this pull request."
    return f"{text} See [the report]({url})."


def proposals(report: Report, accepted: Collection[Finding]) -> str:
    findings: Sequence[Finding] = [
        f for f in report.findings if f not in accepted and (f.fix or f.severity != Severity.NOTICE)
    ]
    if not findings:
        return "No change to propose." if report.is_affected else f"{headline(report)}."
    lead = block(Rank.VERDICT, f"Proposed changes, for {tally(findings)}:")
    return fit([lead, problems(report, findings, ())], MAX_BYTES)
